#include "workloads/streams/log/log.h"

#include <ctype.h>
#include <sys/stat.h>

/* Below these are the digits' own values. */
enum byte_kind {
	BYTE_OTHER = 16,
	BYTE_PADDING,
	BYTE_SEPARATOR,
	BYTE_END,
};

#define MANY 1024
#define LINE_IDS_MAX (LOG_LINE_BYTES_MAX / 2 + 1)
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
	if (log_file_is_json(&log->file)) {
		(void)fail_input(err, "%s is JSON, and a log of lookups must be CSV, TSV or .npy",
		                 log->file.bytes.name);
		return with_remedy(err, "for requests to a language model, use type = kvcache");
	}
	if (log_layout_find(&log->layout, log->file.buffer, log->file.is_array, options, err) < 0)
		return with_place(err, log->file.bytes.name);
	log->lookups = xcalloc(MANY + LINE_IDS_MAX, sizeof(*log->lookups));
	log->table_numbers = must(json_object());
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
	at = cell_skip_quoted(at);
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

static struct span trim(const struct log *log, const char *at, const char *end)
{
	struct span cell = { MIN(skip_padding(log, at), end), end };

	while (cell.end > cell.start && KIND(log, cell.end - 1) == BYTE_PADDING)
		cell.end--;
	return cell;
}

/* Only a change of step matters, so one that is no number stands as a hash. */
static const char *read_step(struct log *log, const char *at)
{
	const char *end = skip_field(log, at);
	struct span cell = trim(log, at, end);

	if (read_digits(log, cell.start, &log->step) != cell.end)
		log->step = cell_hash(cell);
	return end;
}

static bool number_table(struct log *log, struct span name)
{
	size_t length = (size_t)(name.end - name.start);
	json_t *known = json_object_getn(log->table_numbers, name.start, length);

	log->table =
		known ? (uint64_t)json_integer_value(known) : json_object_size(log->table_numbers);
	if (!known)
		json_object_setn_new_nocheck(log->table_numbers, name.start, length,
		                             json_integer((json_int_t)log->table));
	return length > 0;
}

static const char *read_table(struct log *log, const char *at)
{
	const char *end = skip_field(log, at);
	struct span cell = trim(log, at, end);
	bool is_sound = log->layout.names_tables
	                        ? number_table(log, cell)
	                        : read_digits(log, cell.start, &log->table) == cell.end ||
	                                  cell_read_whole_float(cell, &log->table);

	return is_sound && log->table < STREAM_TABLES_MAX ? end : NULL;
}

/* Gives where the cell ends, or NULL if it is anything but empty or one number in plain digits. */
static inline const char *read_usual_id(struct log *log, const char *at, int role)
{
	struct lookup *next = &log->lookups[log->count];

	at = skip_padding(log, at);
	if (role >= 0 && KIND(log, at) >= BYTE_SEPARATOR)
		return at;
	next->table = (uint64_t)role;
	at = role >= 0 ? read_id(log, at, &next->row) : read_digits(log, at, &next->row);
	at = at ? skip_padding(log, at) : NULL;
	if (!at || KIND(log, at) < BYTE_SEPARATOR)
		return NULL;
	log->count++;
	return at;
}

static bool is_minus_one(struct span id)
{
	uint64_t size;

	return *id.start++ == '-' && ((id.end == id.start + 1 && *id.start == '1') ||
	                              (cell_read_whole_float(id, &size) && size == 1));
}

static bool read_number(const struct log *log, struct span id, int role, uint64_t *number)
{
	const char *end =
		role >= 0 ? read_id(log, id.start, number) : read_digits(log, id.start, number);

	return end == id.end || (!log->layout.hex && cell_read_whole_float(id, number));
}

static const char *read_any_ids(struct log *log, const char *at, int role)
{
	const struct cell_form form = log->layout.forms[MAX(role, 0)];
	const char *end = skip_field(log, at);
	const struct span cell = trim(log, at, end);
	struct cell_ids ids = cell_ids_of(cell, form);
	size_t found = 0;

	for (struct span id; cell_ids_next(&ids, &id); found++) {
		struct lookup *next = &log->lookups[log->count];

		if (role == FIELD_ROW && is_minus_one(id)) {
			log->pruned_in_line++;
			continue;
		}
		*next = (struct lookup){ (uint64_t)role, form.is_text ? cell_hash(id) : 0 };
		if (!form.is_text && !read_number(log, id, role, &next->row))
			return NULL;
		log->count++;
	}
	/* A trace's line is there to name a row, unless the trace is one of lists. */
	return found || role >= 0 || form.has_lists ? end : NULL;
}

static bool has_open_quote(const char *line)
{
	bool is_open = false;

	for (; *line && *line != '\n'; line++)
		is_open ^= *line == '"';
	return is_open;
}

/* Gives where the field ends, or NULL if it is malformed. */
static inline const char *read_field(struct log *log, const char *at, int role)
{
	const char *end = NULL;

	if (*at == '"' && KIND(log, cell_skip_quoted(at)) == BYTE_END && has_open_quote(at))
		return NULL;
	if (role < 0 && role != FIELD_ROW)
		return role == FIELD_STEP    ? read_step(log, at)
		       : role == FIELD_TABLE ? read_table(log, at)
		                             : skip_field(log, at);
	/* Quotes may hold a separator, as in "1,234". */
	if (*at != '"' && !(log->layout.has_text && log->layout.forms[MAX(role, 0)].is_text))
		end = read_usual_id(log, at, role);
	return end ?: read_any_ids(log, at, role);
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

/* A line just as `trace export` writes it. It is so short that the general way costs double. */
static inline bool read_plain_line(struct log *log, const char *at)
{
	struct lookup *next = &log->lookups[log->count];
	const int *fields = log->layout.fields;

	if (log->layout.field_count != 3 || fields[1] != FIELD_TABLE || fields[2] != FIELD_ROW ||
	    fields[0] != FIELD_STEP || log->layout.has_text || log->layout.names_tables)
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
	log->pruned_in_line = 0;
	for (*field = 0; *field < log->layout.field_count; at++) {
		at = read_field(log, at, log->layout.fields[*field]);
		if (!at)
			return false;
		++*field;
		if (KIND(log, at) == BYTE_END)
			return *at == '\n' && has_field_count(&log->layout, *field);
	}
	/* Some programs end every field with its separator. */
	return log->layout.is_click_log && *skip_padding(log, at) == '\n';
}

static bool is_table_past_limit(const struct log *log, const struct words *fields, size_t field)
{
	return field < MIN(fields->count, log->layout.field_count) &&
	       log->layout.fields[field] == FIELD_TABLE &&
	       (strtod(fields->items[field], NULL) >= STREAM_TABLES_MAX ||
	        json_object_size(log->table_numbers) > STREAM_TABLES_MAX);
}

static int fail_line(const struct log *log, const char *line, size_t field, struct error *err)
{
	const struct log_layout *layout = &log->layout;
	auto_words struct words fields = { 0 };

	log_layout_split(layout, line, &fields);
	if (is_table_past_limit(log, &fields, field)) {
		(void)fail_input(err, "table %.40s is past the limit of %d tables",
		                 fields.items[field], STREAM_TABLES_MAX);
		(void)with_remedy(err, "number the tables from 0");
		return log_file_blame(&log->file, err);
	}
	if (field + 1 == fields.count && has_open_quote(line)) {
		(void)fail_input(err, "the line ends inside quotes");
		(void)with_remedy(err, "save the log without line breaks in its cells");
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
		(void)with_remedy(err,
		                  "each cell of a chosen column must be empty or hold 64-bit %s "
		                  "ids, as UTF-8, separated by |; to choose between hex, decimal "
		                  "and text ids, use --ids or workload.trace_ids",
		                  layout->hex ? "hex" : "decimal");
	else if (layout->field_count == 1)
		(void)with_remedy(
			err,
			"each line needs one row in plain digits; for other ids, add --columns 1");
	else
		(void)with_remedy(err, "each line needs step,table,row in plain digits, as UTF-8 "
		                       "and ended by a line feed; for a click log, choose its "
		                       "columns of ids with --columns");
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

/* Comments and headers must not be read: a trace's tables may be numbered as they appear. */
static bool is_passed_over(struct log *log, const char *line)
{
	return log->file.line_number <= log->layout.title_lines + log->layout.numbers_columns ||
	       ((*line == '#' || starts_like_header(&log->layout, line)) &&
	        log_layout_skips(&log->layout, line));
}

static int add_line(struct log *log, struct error *err)
{
	const size_t before = log->count;
	const char *line;
	size_t field;
	int found;

	while ((found = log_file_line(&log->file, &line, err)) > 0 && !read_plain_line(log, line)) {
		bool is_sound;

		if (is_passed_over(log, line))
			continue;
		is_sound = read_line(log, line, &field);
		if ((!is_sound || log->count == before) && log_layout_skips(&log->layout, line)) {
			log->count = before;
			continue;
		}
		if (!is_sound)
			return fail_line(log, line, field, err);
		log->pruned_count += log->pruned_in_line;
		for (size_t i = before; i < log->count && !log->layout.is_click_log; i++)
			log->lookups[i].table = log->table;
		if (log->count > before || log->layout.is_click_log)
			return 1;
	}
	return found;
}

int log_next(struct log *log, struct error *err)
{
	int found;

	if (log->next_listed < log->listed_count) {
		log->lookups[0] = log->lookups[log->next_listed++];
		return 1;
	}
	log->count = 0;
	found = add_line(log, err);
	if (!log->layout.is_click_log) {
		log->listed_count = log->count;
		log->next_listed = log->count = MIN(log->count, 1);
	}
	return found;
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
	(void)fail_input(err, "%s has no lookups", log->file.bytes.name);
	return with_remedy(err, "give a click log, or make a trace with 'tierbench trace export'");
}

void log_close(struct log *log)
{
	log_file_close(&log->file);
	log_layout_free(&log->layout);
	free(log->lookups);
	json_decref(log->table_numbers);
	log->lookups = NULL;
	log->table_numbers = NULL;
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
	words_split(&extensions,
	            ".csv .tsv .psv .jsonl .ndjson .gz .zst .xz .bz2 .npy .npz .parquet .pt", ' ');
	/* A pipe cannot be read twice, and is far more often a log. */
	if (!S_ISREG(info.st_mode) || words_contain(&extensions, strrchr(path, '.') ?: ""))
		return true;
	/* A profile is plain text, so whatever else this is, the log's reader can say more of it.
	 */
	if (log_file_open(&file, path, &ignored) < 0 || file.is_array || log_file_is_json(&file) ||
	    log_bytes_are_compressed(&file.bytes))
		return true;
	if (log_file_line(&file, &line, &ignored) <= 0)
		return false;
	line += strspn(line, " \t\r\n");
	return isdigit((unsigned char)*line) ||
	       (!strchr("[;#", *line) && strchr(",;\t|", line[strcspn(line, ",;\t|=\n")] ?: '='));
}
