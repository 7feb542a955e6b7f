#include "workloads/streams/log.h"

#include <ctype.h>
#include <sys/stat.h>

#include "base/random.h"

/* Below these are the digits' own values. */
enum byte_kind {
	BYTE_OTHER = 16,
	BYTE_PADDING,
	BYTE_SEPARATOR,
	BYTE_END,
};

#define MANY 1024
#define KIND(log, at) ((log)->kinds[(unsigned char)*(at)])

static void classify_bytes(struct log *log)
{
	memset(log->kinds, BYTE_OTHER, sizeof(log->kinds));
	for (int digit = 0; digit < (log->layout.hex ? 16 : 10); digit++)
		log->kinds[(int)"0123456789abcdef"[digit]] =
			log->kinds[(int)"0123456789ABCDEF"[digit]] = (uint8_t)digit;
	log->kinds[' '] = log->kinds['"'] = log->kinds['\r'] = BYTE_PADDING;
	for (const char *c = log->layout.separators; *c; c++)
		log->kinds[(int)*c] = BYTE_SEPARATOR;
	log->kinds['\n'] = log->kinds['\0'] = BYTE_END;
}

int log_open(struct log *log, const char *path, const struct log_options *options,
             struct error *err)
{
	*log = (struct log){ 0 };
	TRY(log_file_open(&log->file, path, err));
	if (log_layout_find(&log->layout, log->file.buffer, options, err) < 0)
		return with_place(err, log->file.name);
	log->lookups = xcalloc(MANY + log->layout.table_count, sizeof(*log->lookups));
	classify_bytes(log);
	return 0;
}

static inline const char *skip_padding(const struct log *log, const char *at)
{
	while (KIND(log, at) == BYTE_PADDING)
		at++;
	return at;
}

static inline const char *skip_field(const struct log *log, const char *at)
{
	if (*at == '"')
		at += 1 + strcspn(at + 1, "\"\n");
	while (KIND(log, at) < BYTE_SEPARATOR)
		at++;
	return at;
}

/* Gives the end of the digits, or NULL if there are none or they do not fit 64 bits. */
static inline const char *read_digits(const struct log *log, const char *at, uint64_t *number)
{
	const char *start = at;
	uint64_t value = 0;

	if (log->layout.hex) {
		for (; KIND(log, at) < 16; at++)
			value = value << 4 | KIND(log, at);
		*number = value;
		return at > start && at - start <= 16 ? at : NULL;
	}
	for (; KIND(log, at) < 10; at++)
		if (__builtin_mul_overflow(value, 10, &value) ||
		    __builtin_add_overflow(value, KIND(log, at), &value))
			return NULL;
	*number = value;
	return at > start ? at : NULL;
}

/* An id may be 0x1f, a signed hash, or 12.0 from a data frame that had empty cells. */
static inline const char *read_id(const struct log *log, const char *at, uint64_t *id)
{
	bool negative = *at == '-';

	at += negative;
	if (*at == '0' && (at[1] | ' ') == 'x' && log->layout.hex)
		at += 2;
	at = read_digits(log, at, id);
	*id = negative ? -*id : *id;
	return at && *at == '.' && at[1] == '0' && !log->layout.hex ? at + 2 : at;
}

/* Only a change of step matters, so one that is no number stands as a hash. */
static const char *read_step(struct log *log, const char *at, const char *end)
{
	const char *digits_end = read_digits(log, at, &log->step);

	if (digits_end && skip_padding(log, digits_end) == end)
		return end;
	for (log->step = 0; at < end; at++)
		log->step = KIND(log, at) == BYTE_PADDING
		                    ? log->step
		                    : random_at(log->step, (unsigned char)*at);
	return end;
}

/* Gives where the field ends, or NULL if it is anything but the usual digits. */
static inline const char *read_usual_field(struct log *log, const char *at, int role)
{
	struct lookup *next = &log->lookups[log->count];
	uint64_t number = 0;

	if (role == FIELD_IGNORED)
		return skip_field(log, at);
	if (role == FIELD_STEP) {
		at = skip_padding(log, at);
		return read_step(log, at, skip_field(log, at));
	}
	at = skip_padding(log, at);
	if (role >= 0 && KIND(log, at) >= BYTE_SEPARATOR)
		return at;
	if (role >= 0) {
		next->table = (uint64_t)role;
		at = read_id(log, at, &next->row);
	} else {
		at = read_digits(log, at, &number);
		*(role == FIELD_TABLE ? &next->table : &next->row) = number;
		if (role == FIELD_TABLE && number >= STREAM_TABLES_MAX)
			return NULL;
	}
	at = at ? skip_padding(log, at) : NULL;
	if (!at || KIND(log, at) < BYTE_SEPARATOR)
		return NULL;
	log->count += role >= 0;
	return at;
}

/*
 * A whole number that was saved as a float, such as 1.200000e+02. One that a spreadsheet has
 * rounded, such as 1.23457E+11, has too few digits to be that, and would merge ids.
 */
static bool read_whole_float(const char *cell, const char *end, uint64_t *number)
{
	size_t digits = strspn(cell, "0123456789.") - 1;
	char *parsed_to;
	double value = strtod(cell, &parsed_to);

	/* 5.000 is five thousand in much of the world. */
	if (end - cell > 4 && end[-4] == '.')
		return false;
	if (parsed_to != end || !memchr(cell, '.', (size_t)(end - cell)) || value != floor(value) ||
	    !(value >= 0 && value < fmin(0x1p53, pow(10, (double)digits))))
		return false;
	*number = (uint64_t)value;
	return true;
}

static const char *read_unusual_field(struct log *log, const char *at, int role)
{
	const char *end = skip_field(log, at), *cell = skip_padding(log, at), *cell_end = end;
	struct lookup *next = &log->lookups[log->count];
	uint64_t number;

	while (cell_end > cell && KIND(log, cell_end - 1) == BYTE_PADDING)
		cell_end--;
	if (role >= 0 && cell_end > cell && log_cell_is_missing(cell, (size_t)(cell_end - cell)))
		return end;
	if (role == FIELD_ROW && *cell == '-' && strtod(cell, NULL) == -1 &&
	    cell + strspn(cell, "-+.0123456789eE") == cell_end) {
		log->is_pruned = true;
		return end;
	}
	if (log->layout.hex || !read_whole_float(cell, cell_end, &number) ||
	    (role == FIELD_TABLE && number >= STREAM_TABLES_MAX))
		return NULL;
	*(role == FIELD_TABLE ? &next->table : &next->row) = number;
	log->count += role >= 0;
	return end;
}

/* Gives where the field ends, or NULL if it is malformed. */
static inline const char *read_field(struct log *log, const char *at, int role)
{
	const char *end = read_usual_field(log, at, role) ?: read_unusual_field(log, at, role);

	/* Its quotes hold a separator, as in "1,234". */
	return *at == '"' && end && end < skip_field(log, at) ? NULL : end;
}

/* Lines of a click log often have their last, empty cells cut off; but not most of their cells. */
static bool has_field_count(const struct log_layout *layout, size_t count)
{
	return layout->is_click_log
	               ? count <= layout->field_count && 2 * count > layout->field_count
	               : count == layout->field_count;
}

static inline const char *read_plain_number(const char *at, char after, uint64_t *number)
{
	const char *start = at;
	uint64_t value = 0;

	for (unsigned int digit; (digit = (unsigned int)*at - '0') < 10; at++)
		value = value * 10 + digit;
	*number = value;
	return *at == after && at > start && at - start < 20 ? at + 1 : NULL;
}

/* A line just as `trace export` writes it. It has so few bytes that the general way costs double.
 */
static inline bool read_plain_line(struct log *log, const char *at)
{
	struct lookup *next = &log->lookups[log->count];
	const int *fields = log->layout.fields;

	if (log->layout.field_count != 3 || fields[1] != FIELD_TABLE || fields[2] != FIELD_ROW ||
	    fields[0] != FIELD_STEP)
		return false;
	at = read_plain_number(at, ',', &log->step);
	at = at ? read_plain_number(at, ',', &next->table) : NULL;
	if (!at || !read_plain_number(at, '\n', &next->row) || next->table >= STREAM_TABLES_MAX)
		return false;
	log->count++;
	return true;
}

/* `*field` is how many fields were sound. */
static bool read_line(struct log *log, const char *at, size_t *field)
{
	log->is_pruned = false;
	for (*field = 0; *field < log->layout.field_count; at++) {
		at = read_field(log, at, log->layout.fields[*field]);
		if (!at)
			return false;
		++*field;
		if (KIND(log, at) == BYTE_END) {
			log->count += !log->layout.is_click_log;
			return *at == '\n' && has_field_count(&log->layout, *field);
		}
	}
	/* Some programs end every field with its separator. */
	return log->layout.is_click_log && *skip_padding(log, at) == '\n';
}

static bool is_table_past_limit(const struct log_layout *layout, const struct words *fields,
                                size_t field)
{
	return field < MIN(fields->count, layout->field_count) &&
	       layout->fields[field] == FIELD_TABLE &&
	       strtod(fields->items[field], NULL) >= STREAM_TABLES_MAX;
}

static int fail_line(const struct log *log, const char *line, size_t field, struct error *err)
{
	const struct log_layout *layout = &log->layout;
	auto_words struct words fields = { 0 };

	log_layout_split(layout, line, &fields);
	if (is_table_past_limit(layout, &fields, field)) {
		(void)fail_input(err, "table %.40s is past the limit of %d tables",
		                 fields.items[field], STREAM_TABLES_MAX);
		(void)with_remedy(err, "number the tables from 0");
		return log_file_blame(&log->file, err);
	}
	if (line[strcspn(line, "\n")] != '\n')
		(void)fail_input(err, "the line is not plain text");
	else if (!has_field_count(layout, fields.count) || field >= fields.count)
		(void)fail_input(err, "the line has %zu field%s, not %zu", fields.count,
		                 fields.count == 1 ? "" : "s", layout->field_count);
	else
		(void)fail_input(err, "cannot read field %zu, '%.40s'", field + 1,
		                 fields.items[field]);
	if (layout->is_click_log)
		(void)with_remedy(
			err,
			"each chosen column needs nothing or a %s id of 64 bits, as UTF-8; "
			"--ids and workload.trace_ids set the base",
			layout->hex ? "hex" : "decimal");
	else
		(void)with_remedy(err, "each line needs step,table,row in plain digits, as UTF-8 "
		                       "and ended by a line feed");
	return log_file_blame(&log->file, err);
}

/* A header such as C1,C2 would pass for hex ids. */
static bool starts_like_header(const struct log_layout *layout, const char *line)
{
	const char *first = layout->header.count ? layout->header.items[0] : NULL;

	line += *line == '"';
	if (!first || !*first)
		return first && (*line == layout->separators[0] || *line == '"');
	return *line == *first && text_after(line, first);
}

static int add_line(struct log *log, struct error *err)
{
	size_t before = log->count, field;
	const char *line;
	int found;

	while ((found = log_file_line(&log->file, &line, err)) > 0 && !read_plain_line(log, line)) {
		bool sound = read_line(log, line, &field);
		bool is_title = log->file.line_number <=
		                log->layout.title_lines + log->layout.numbers_columns;
		bool is_data = !is_title && sound && log->count > before && *line != '#' &&
		               !starts_like_header(&log->layout, line);

		if (!is_title && (is_data || !log_layout_skips(&log->layout, line))) {
			if (!sound)
				return fail_line(log, line, field, err);
			if (!log->is_pruned)
				return 1;
			log->pruned_count++;
		}
		log->count = before;
	}
	return found;
}

int log_next(struct log *log, struct error *err)
{
	log->count = 0;
	return add_line(log, err);
}

int log_next_many(struct log *log, struct error *err)
{
	int found = 1;

	for (log->count = 0; log->count < MANY && found > 0;)
		found = add_line(log, err);
	return found < 0 ? found : log->count > 0;
}

int log_fail_empty(const struct log *log, struct error *err)
{
	(void)fail_input(err, "%s has no lookups", log->file.name);
	return with_remedy(err, "give a click log, or make a trace with 'tierbench trace export'");
}

void log_close(struct log *log)
{
	log_file_close(&log->file);
	log_layout_free(&log->layout);
	free(log->lookups);
	log->lookups = NULL;
}

bool log_recognize(const char *path)
{
	CLEANUP(log_file_close) struct log_file file = { 0 };
	auto_words struct words extensions = { 0 };
	const char *line;
	struct error ignored;
	struct stat info;

	if (stat(path, &info) < 0 || S_ISDIR(info.st_mode))
		return false;
	words_split(&extensions, ".csv .tsv .psv .gz", ' ');
	/* A pipe cannot be read twice, and is far more often a log. */
	if (!S_ISREG(info.st_mode) || words_contain(&extensions, strrchr(path, '.') ?: ""))
		return true;
	if (log_file_open(&file, path, &ignored) < 0 || log_file_line(&file, &line, &ignored) <= 0)
		return false;
	line += strspn(line, " \t\r\n");
	return isdigit((unsigned char)*line) ||
	       (!strchr("[;#", *line) && strchr(",;\t|", line[strcspn(line, ",;\t|=\n")] ?: '='));
}
