#include "base/error.h"

#include <stdarg.h>
#include <string.h>
#include <sys/resource.h>

#include "base/text.h"

void error_set(struct error *err, int code, enum exit_status status, const char *format, ...)
{
	struct error fresh = { .code = code, .status = status };
	va_list args;

	/* Formatted aside, because the arguments may quote the error being replaced. */
	va_start(args, format);
	vsnprintf(fresh.what, sizeof(fresh.what), format, args);
	va_end(args);
	*err = fresh;
}

void error_set_errno(struct error *err, const char *format, ...)
{
	int cause = errno ? errno : EIO;
	char action[sizeof(err->what)];
	struct rlimit files;
	va_list args;

	va_start(args, format);
	vsnprintf(action, sizeof(action), format, args);
	va_end(args);
	error_set(err, -cause, STATUS_CANNOT_RUN, "%s: %s", action, strerror(cause));
	if (cause == EMFILE && getrlimit(RLIMIT_NOFILE, &files) == 0)
		error_set(err, -cause, STATUS_CANNOT_RUN, "%s (ulimit -n is %ju)", err->what,
		          (uintmax_t)files.rlim_cur);
}

bool error_is_of_system(const struct error *err)
{
	static const int causes[] = { EMFILE, ENFILE, ENOMEM, ENOSPC, EDQUOT, EIO, ESTALE };

	for_each(cause, causes, ARRAY_SIZE(causes))
		if (err->code == -*cause && err->status == STATUS_CANNOT_RUN)
			return true;
	return false;
}

void error_blame_input(struct error *err)
{
	/* Any remedy so far asks for other input, which would not help. */
	if (error_is_of_system(err))
		err->remedy[0] = '\0';
	else
		err->status = STATUS_BAD_INPUT;
}

void error_set_place(struct error *err, const char *place)
{
	if (!err->where[0])
		snprintf(err->where, sizeof(err->where), "%s", place);
}

char *error_line(const struct error *err)
{
	return text_flatten(xasprintf("%s%s%s%s%s", err->where, err->where[0] ? ": " : "",
	                              err->what, err->remedy[0] ? "; " : "", err->remedy));
}
