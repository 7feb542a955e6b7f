/* A function that can fail returns a negative errno and fills one of these. */
#pragma once

#include <errno.h>

#include "base/util.h"

enum exit_status {
	STATUS_OK = 0,
	STATUS_CHECK_FAILED = 1,
	STATUS_BAD_INPUT = 2,
	STATUS_CANNOT_RUN = 3,
	STATUS_CORRUPTION = 4,
};

struct error {
	int code;
	enum exit_status status;
	char where[512];
	char what[1024];
	char remedy[512];
};

PRINTF(4)
void error_set(struct error *err, int code, enum exit_status status, const char *format, ...);
PRINTF(2) void error_set_errno(struct error *err, const char *format, ...);

/* Each starts a new error and evaluates to its code. */
#define fail_input(err, ...) (error_set(err, -EINVAL, STATUS_BAD_INPUT, __VA_ARGS__), -EINVAL)
#define fail_host(err, ...) (error_set(err, -ENOTSUP, STATUS_CANNOT_RUN, __VA_ARGS__), -ENOTSUP)
#define fail_errno(err, ...) (error_set_errno(err, __VA_ARGS__), error_code(err))

/* Each adds to the error in hand and evaluates to its code. The innermost place is kept. */
#define with_remedy(err, ...)                                                                      \
	(snprintf((err)->remedy, sizeof((err)->remedy), __VA_ARGS__), error_code(err))
#define with_place(err, place) (error_set_place(err, place), error_code(err))
/* Blames the user's input, unless the system has failed: see error_is_of_system(). */
#define as_input_error(err) (error_blame_input(err), error_code(err))

void error_set_place(struct error *err, const char *place);
void error_blame_input(struct error *err);
/* Whether descriptors, memory or disk space ran out, or a device failed. No input can cause that.
 */
bool error_is_of_system(const struct error *err);

static inline int error_code(const struct error *err)
{
	return err->code < 0 ? err->code : -EIO;
}

/* "where: what; remedy" on one line. The caller frees it. */
char *error_line(const struct error *err);

/* Returns early from the calling function if the call failed. */
#define TRY(call)                                                                                  \
	do {                                                                                       \
		int try_result = (call);                                                           \
		if (try_result < 0)                                                                \
			return try_result;                                                         \
	} while (0)
