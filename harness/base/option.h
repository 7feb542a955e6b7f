/* One table row holds an option's type, bounds, default and help; parsing and `list` follow it. */
#pragma once

#include "base/settings.h"
#include "base/text.h"

/* With the type of the field that each one fills. */
enum option_type {
	OPTION_COUNT,     /* uint64_t */
	OPTION_BYTES,     /* uint64_t */
	OPTION_BYTE_RATE, /* uint64_t, bytes a second; "/s" may follow */
	OPTION_DURATION,  /* uint64_t, nanoseconds */
	OPTION_REAL,      /* double */
	OPTION_AMOUNT,    /* struct amount */
	OPTION_CHOICE,    /* int, the position in `choices` */
	OPTION_TEXT,      /* char * */
	OPTION_WORDS,     /* struct words */
	OPTION_COUNTS,    /* struct numbers */
	OPTION_REALS,     /* struct numbers */
};

/* The value of "auto", where a row allows it. */
#define OPTION_AUTO UINT64_MAX

/* Bytes, or a share of something that the option's help names. */
struct amount {
	bool given;
	uint64_t bytes;
	double share;
};

struct numbers {
	double *items;
	size_t count;
};

/* A table ends with a row that has no name. */
struct option_row {
	const char *name;
	enum option_type type;
	size_t offset;
	const char *fallback; /* the default, as a user would write it; NULL leaves zero */
	const char *help;
	double min, max;     /* max 0: no upper bound */
	const char *choices; /* "no, yes" */
	const char *rival;   /* a key that says the same thing in another way */
	bool allows_auto;
};

/*
 * Fills a zeroed struct from the unnamed section of `settings`; `section` is for messages. Of two
 * rivals only the one in the higher layer is filled. Call options_free() even after a failure.
 */
int options_parse(const struct option_row *table, const struct settings *settings,
                  const char *section, void *values, struct error *err);
void options_free(const struct option_row *table, void *values);

/* Parses one value into the row's field of `values`. */
int option_parse(const struct option_row *row, const char *text, void *values, struct error *err);
/* What the row accepts, in a few words. The caller frees it. */
char *option_syntax(const struct option_row *row);

/* The error for a name that is not among `known`. */
int fail_unknown(struct error *err, const char *kind, const char *name, const struct words *known);

static inline uint64_t amount_of(const struct amount *amount, uint64_t whole)
{
	return amount->share > 0 ? (uint64_t)(amount->share * (double)whole) : amount->bytes;
}
