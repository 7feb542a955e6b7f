#include "workloads/streams/log/log_layout.h"

#include <ctype.h>

#include "base/option.h"
#include "base/schema.h"

/* Criteo's logs: a label, 13 counts, and 26 ids. */
#define CRITEO_FIELDS 40
#define CRITEO_FIRST_ID 14

/* What a trace's columns are usually called, best first. */
#define STEP_NAMES                                                                                 \
	TEXTS("step", "#step", "step_id", "global_step", "batch", "batch_id", "batch_idx",         \
	      "iteration", "iter")
#define TABLE_NAMES TEXTS("table", "#table", "table_id", "table_idx")
#define ROW_NAMES TEXTS("row", "#row", "row_id", "row_idx", "key")

#define TRACE_REMEDY "if each line is one lookup, name its columns table and row in the header"

#define TITLE_LINES_MAX 20
#define COLUMNS_NAMED_MAX 60
#define FIELDS_MAX 4096
#define HEX_ID_MIN 6
#define NUMBERED_COLUMNS_MIN 8
#define DIGITS "0123456789"
#define HEX_LETTERS "abcdefABCDEFxX"

void log_layout_split(const struct log_layout *layout, const char *line, struct words *fields)
{
	char stops[sizeof(layout->separators) + 1] = "\n";

	memcpy(stops + 1, layout->separators, sizeof(layout->separators));
	line = text_after(line, "\xef\xbb\xbf") ?: line;
	/* numpy writes its header as a comment. */
	line = text_after(line, "# ") ?: line;
	for (bool more = true; more && fields->count <= FIELDS_MAX; line++) {
		const char *start = line, *end;

		line = cell_skip_quoted(line);
		end = line += strcspn(line, stops);
		while (start < end && strchr(" \"\r", *start))
			start++;
		while (end > start && strchr(" \"\r", end[-1]))
			end--;
		words_take(fields, must(strndup(start, (size_t)(end - start))));
		more = *line && *line != '\n';
	}
}

static bool is_blank(const char *line)
{
	return line[strspn(line, ",;\t \"\r")] == '\n';
}

static size_t position_of(const struct words *names, const char *name)
{
	size_t at = 0;

	while (at < names->count && !text_equal_nocase(names->items[at], name))
		at++;
	return at;
}

/* Of the first of `usual` that `names` has. */
static size_t position_of_any(const struct words *names, const char *const *usual, size_t count)
{
	for_each(name, usual, count)
		if (position_of(names, *name) < names->count)
			return position_of(names, *name);
	return names->count;
}

static void set_field_count(struct log_layout *layout, size_t count)
{
	free(layout->fields);
	layout->fields = xcalloc(count, sizeof(*layout->fields));
	layout->field_count = count;
	for (size_t i = 0; i < count; i++)
		layout->fields[i] = FIELD_IGNORED;
}

/* A data frame's export may have other columns, and these in any order. */
static bool take_lookup_header(struct log_layout *layout, const struct words *names)
{
	size_t table = position_of_any(names, TABLE_NAMES), row, step;

	if (table == names->count)
		return false;
	row = position_of_any(names, ROW_NAMES);
	if (row == names->count)
		return false;
	step = position_of_any(names, STEP_NAMES);
	set_field_count(layout, names->count);
	layout->fields[table] = FIELD_TABLE;
	layout->fields[row] = FIELD_ROW;
	if (step < names->count)
		layout->fields[step] = FIELD_STEP;
	schema_free(&schema_words, &layout->header);
	schema_copy(&schema_words, names, &layout->header);
	return true;
}

static bool skips_fields(struct log_layout *layout, const char *line, const struct words *fields)
{
	bool same = true;

	if (!layout->is_click_log)
		return is_blank(line) || take_lookup_header(layout, fields) ||
		       text_after(line, "# ");
	for (size_t i = 0; i < fields->count && i < layout->header.count; i++)
		same &= text_equal(fields->items[i], layout->header.items[i]);
	return is_blank(line) || (same && fields->count == layout->header.count);
}

bool log_layout_skips(struct log_layout *layout, const char *line)
{
	auto_words struct words fields = { 0 };

	log_layout_split(layout, line, &fields);
	return skips_fields(layout, line, &fields);
}

/* C7, cat_7 or sparse_7, as the usual conversions of Criteo's logs name them. */
static bool names_ids(const char *name)
{
	static const char *const prefixes[] = { "c", "cat_", "cat", "sparse_" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		size_t length = strlen(prefixes[i]), digits;

		if (strncasecmp(name, prefixes[i], length) != 0)
			continue;
		digits = strspn(name + length, DIGITS);
		if (digits >= 1 && digits <= 3 && !name[length + digits])
			return true;
	}
	return false;
}

/* A header has no field that is a plain number or a long hex id, and some that cannot be an id. */
static bool is_header(const struct words *fields)
{
	bool has_name = false;

	for (size_t i = 0; i < fields->count; i++) {
		const char *field = fields->items[i];

		if (strpbrk(field, DIGITS) &&
		    !field[strspn(field, strlen(field) < HEX_ID_MIN ? DIGITS : DIGITS HEX_LETTERS)])
			return false;
		has_name |= names_ids(field) || field[strspn(field, DIGITS HEX_LETTERS "+-.")];
	}
	return has_name;
}

/* The first may be the empty name of a frame's index. */
static bool counts_up(const struct words *fields)
{
	size_t first = !*fields->items[0];

	for (size_t i = first; i < fields->count; i++)
		if (!*fields->items[i] || strtoul(fields->items[i], NULL, 10) != i - first ||
		    fields->items[i][strspn(fields->items[i], DIGITS)])
			return false;
	return fields->count >= NUMBERED_COLUMNS_MIN;
}

/* Unless every one of Criteo's 40 has such a name, when the label and the counts are among them. */
static bool header_names_ids(const struct log_layout *layout, size_t at)
{
	return names_ids(layout->header.items[at]) &&
	       !(layout->field_count == CRITEO_FIELDS && names_ids(layout->header.items[0]));
}

static bool is_label(const char *field)
{
	char *end;
	double value = strtod(field, &end);

	return end > field && !*end && (value == 0 || value == 1);
}

/* What the whole lines of the head have in common. */
struct survey {
	size_t widest;
	size_t lines, labelled; /* those that start with 0 or 1 */
	size_t like_headers;
	struct cell_tally cells[FIELDS_MAX + 1];
};

static void survey_lines(struct log_layout *layout, const char *line, struct survey *survey)
{
	for (const char *end; (end = strchr(line, '\n')); line = end + 1) {
		auto_words struct words fields = { 0 };

		log_layout_split(layout, line, &fields);
		if (skips_fields(layout, line, &fields))
			continue;
		survey->widest = MAX(survey->widest, fields.count);
		survey->lines++;
		survey->labelled += is_label(fields.items[0]);
		survey->like_headers += is_header(&fields);
		for (size_t i = 0; i < fields.count; i++)
			cell_tally_add(&survey->cells[i], fields.items[i]);
	}
}

static void set_forms(struct log_layout *layout, const struct survey *survey, enum id_base ids)
{
	layout->forms = xcalloc(MAX(layout->table_count, 1), sizeof(*layout->forms));
	for (size_t i = 0; i < layout->field_count; i++) {
		const struct cell_tally *tally = &survey->cells[i];
		struct cell_form form = cell_form_of(tally);
		int role = layout->fields[i];

		if (role == FIELD_TABLE)
			layout->names_tables = form.is_text;
		if (role < 0 && role != FIELD_ROW)
			continue;
		/* A trace's steps and tables are decimal, so rows that are hex stand as text. */
		form.is_text |= ids == IDS_TEXT ||
		                (role == FIELD_ROW && 2 * tally->hex_numbers > tally->filled);
		layout->forms[MAX(role, 0)] = form;
		layout->has_text |= form.is_text;
		layout->has_lists |= form.has_lists;
		layout->hex |= role >= 0 && !form.is_text && tally->hex_numbers;
	}
	if (ids != IDS_AUTO && layout->is_click_log)
		layout->hex = ids == IDS_HEX;
}

/* Where every cell is a word, only a column's name in the options shows that line 1 is a header. */
static int check_header(const struct log_layout *layout, const struct survey *survey,
                        const struct log_options *options, struct error *err)
{
	for_each(word, options->columns->items, options->columns->count)
		if (!isdigit((unsigned char)**word))
			return 0;
	if (!options->columns->count || !layout->header.count || !survey->lines ||
	    survey->like_headers < survey->lines || names_ids(layout->header.items[0]))
		return 0;
	(void)fail_input(err, "cannot tell whether the first line is a header or a sample, because "
	                      "all its cells are words");
	return with_remedy(err,
	                   "choose the columns by their names; if the file has no header, add one");
}

static int find_column(const struct log_layout *layout, const char *word, size_t *at,
                       struct error *err)
{
	bool is_number = *word && !word[strspn(word, DIGITS)];

	*at = is_number ? strtoul(word, NULL, 10) - 1 : position_of(&layout->header, word);
	if (*at < (is_number ? layout->field_count : layout->header.count))
		return 0;
	if (!is_number && layout->header.count)
		return fail_unknown(err, "column", word, &layout->header);
	(void)fail_input(err, "there is no column '%.60s'", word);
	return with_remedy(err, "use numbers from 1 to %zu", layout->field_count);
}

static int choose_columns(struct log_layout *layout, const char *word, struct error *err)
{
	auto_words struct words ends = { 0 };
	size_t first, last;

	words_split(&ends, word, words_contain(&layout->header, word) ? '\0' : '-');
	TRY(find_column(layout, ends.count == 2 ? ends.items[0] : word, &first, err));
	TRY(find_column(layout, ends.count == 2 ? ends.items[1] : word, &last, err));
	if (last < first)
		return fail_input(err, "the columns '%.60s' run backwards", word);
	for (size_t at = first; at <= last; at++) {
		if (layout->fields[at] != FIELD_IGNORED)
			return fail_input(err, "column %zu is chosen twice", at + 1);
		layout->fields[at] = (int)layout->table_count++;
	}
	return 0;
}

/* One only, as a count may have a decimal comma. A line with none of them has commas. */
static char separator_of(const char *line)
{
	size_t length = strcspn(line, "\n");

	for (const char *separator = "\t;,| "; *separator; separator++)
		if (memchr(line, *separator, length))
			return *separator;
	return ',';
}

static int find_click_log(struct log_layout *layout, const char *first_line, bool is_array,
                          const struct log_options *options, struct error *err)
{
	auto_free struct survey *survey = xcalloc(1, sizeof(*survey));
	bool is_criteo;

	words_free(&layout->header);
	*layout = (struct log_layout){ true,
		                       { separator_of(first_line) },
		                       .title_lines = layout->title_lines };
	log_layout_split(layout, first_line, &layout->header);
	layout->numbers_columns = !is_array && counts_up(&layout->header);
	if (is_array || !is_header(&layout->header))
		words_free(&layout->header);
	survey_lines(layout, first_line, survey);
	/* A few lines may be malformed, and are then reported as such. */
	is_criteo =
		!layout->header.count && survey->labelled &&
		survey->lines - survey->labelled <= 1 + survey->lines / 10 &&
		(is_array ? survey->widest == CRITEO_FIELDS : survey->widest > CRITEO_FIELDS / 2);
	set_field_count(layout, layout->header.count
	                                ?: is_criteo && !options->columns->count ? CRITEO_FIELDS
	                                                                         : survey->widest);
	if (layout->field_count > FIELDS_MAX)
		return fail_input(err, "a line may have at most %d fields", FIELDS_MAX);

	if (position_of_any(options->columns, TABLE_NAMES) < options->columns->count) {
		(void)fail_input(err, "each chosen column becomes a table of its own, so the "
		                      "column that names a lookup's table cannot be chosen");
		return with_remedy(err, TRACE_REMEDY ", and choose no columns");
	}
	for (size_t i = 0; i < options->columns->count; i++)
		TRY(choose_columns(layout, options->columns->items[i], err));
	for (size_t i = 0; !options->columns->count && i < layout->field_count; i++)
		if (layout->header.count ? header_names_ids(layout, i)
		    : is_criteo          ? i >= CRITEO_FIRST_ID
		                         : is_array)
			layout->fields[i] = (int)layout->table_count++;
	set_forms(layout, survey, options->ids);
	if (layout->table_count)
		return check_header(layout, survey, options, err);
	(void)fail_input(err, "the lines are neither step,table,row nor Criteo's format (a label, "
	                      "13 counts and 26 ids)");
	return with_remedy(err, TRACE_REMEDY "; if it is a sample, choose the columns of ids with "
	                                     "--columns, or workload.trace_columns");
}

/* A trace may mix the usual three. */
static struct log_layout layout_for(const char *line)
{
	struct log_layout layout = { .separators = ",;\t" };

	if (!strchr(layout.separators, separator_of(line)))
		snprintf(layout.separators, sizeof(layout.separators), "%c", separator_of(line));
	return layout;
}

static bool is_known_header(const struct words *fields, const struct log_options *options)
{
	size_t ids = 0;

	for_each(field, fields->items, fields->count)
		ids += names_ids(*field) || words_contain(options->columns, *field);
	return is_header(fields) && (ids || (position_of_any(fields, TABLE_NAMES) < fields->count &&
	                                     position_of_any(fields, ROW_NAMES) < fields->count));
}

/*
 * Passes over blank lines, and over a title if a known header follows it. Its lines must be words,
 * or comments, so that no data is taken for one.
 */
static const char *skip_title(const char *head, const struct log_options *options, uint64_t *lines)
{
	const char *line = head;

	for (*lines = 0; *lines < TITLE_LINES_MAX && strchr(line, '\n'); ++*lines) {
		const struct log_layout layout = layout_for(line);
		auto_words struct words fields = { 0 };

		log_layout_split(&layout, line, &fields);
		if (is_known_header(&fields, options))
			return line;
		if (!is_blank(line) && *line != '#' &&
		    !(isalpha((unsigned char)*fields.items[0]) &&
		      (*layout.separators == ' ' || is_header(&fields))))
			break;
		line = strchr(line, '\n') + 1;
	}
	for (*lines = 0; is_blank(head) || (text_after(head, "# ") && strchr(head, '\n')); ++*lines)
		head = strchr(head, '\n') + 1;
	return head;
}

/* Without a header, words are more likely a sign that the file is no trace at all. */
static void find_trace_forms(struct log_layout *layout, const char *head, enum id_base ids)
{
	auto_free struct survey *survey = xcalloc(1, sizeof(*survey));

	if (layout->header.count)
		survey_lines(layout, head, survey);
	/* The survey has followed any later header. */
	log_layout_skips(layout, head);
	set_forms(layout, survey, ids);
}

int log_layout_find(struct log_layout *layout, const char *head, bool is_array,
                    const struct log_options *options, struct error *err)
{
	auto_words struct words first = { 0 };
	uint64_t title_lines = 0;

	if (!is_array)
		head = skip_title(text_after(head, "\xef\xbb\xbf") ?: head, options, &title_lines);
	*layout = layout_for(head);
	layout->title_lines = title_lines;
	log_layout_split(layout, head, &first);
	if (options->columns->count)
		return find_click_log(layout, head, is_array, options, err);
	if (!take_lookup_header(layout, &first)) {
		if (first.count > 3 || (is_array && first.count == 2) ||
		    is_known_header(&first, options))
			return find_click_log(layout, head, is_array, options, err);
		/* A bare list of ids is the rows of one table. */
		set_field_count(layout,
		                first.count == 1 && (is_array || !is_header(&first)) ? 1 : 3);
		for (size_t i = 0; i < layout->field_count; i++)
			layout->fields[layout->field_count - 1 - i] =
				(int[]){ FIELD_ROW, FIELD_TABLE, FIELD_STEP }[i];
	}
	find_trace_forms(layout, head, options->ids);
	return 0;
}

static bool is_chosen(const struct log_layout *layout, int role, enum column_choice which)
{
	bool has_ids = role >= 0 || role == FIELD_ROW;

	switch (which) {
	case COLUMNS_USED:
		return role != FIELD_IGNORED;
	case COLUMNS_LEFT_OUT:
		return role == FIELD_IGNORED;
	case COLUMNS_OF_TEXT:
		return has_ids && layout->forms[MAX(role, 0)].is_text;
	case COLUMNS_OF_LISTS:
		return has_ids && layout->forms[MAX(role, 0)].has_lists;
	}
	return false;
}

char *log_layout_columns(const struct log_layout *layout, enum column_choice which)
{
	auto_words struct words names = { 0 };

	for (size_t i = 0; i < layout->field_count; i++) {
		if (!is_chosen(layout, layout->fields[i], which))
			continue;
		if (i < layout->header.count && *layout->header.items[i])
			words_add(&names, "%s", layout->header.items[i]);
		else
			words_add(&names, "%zu", i + 1);
	}
	if (!names.count)
		return NULL;
	return doc_clean_text(text_flatten(words_join_first(
		&names, ",", which == COLUMNS_USED ? FIELDS_MAX : COLUMNS_NAMED_MAX)));
}

bool log_layout_has_steps(const struct log_layout *layout)
{
	for (size_t i = 0; i < layout->field_count; i++)
		if (layout->fields[i] == FIELD_STEP)
			return true;
	return false;
}

void log_layout_free(struct log_layout *layout)
{
	free(layout->fields);
	free(layout->forms);
	words_free(&layout->header);
	*layout = (struct log_layout){ 0 };
}
