#include "reports/formats/csv/fields.h"

/* A spreadsheet would run text that starts like a formula. */
static void write_quoted(FILE *out, const char *text)
{
	fputs(*text && strchr("=+-@\t\r", *text) ? "\"'" : "\"", out);
	for (; *text; text++)
		fprintf(out, *text == '"' ? "\"%c" : "%c", *text);
	fputc('"', out);
}

void csv_text(FILE *out, const char *text)
{
	fputc(',', out);
	write_quoted(out, text ?: "");
}

void csv_start_row(FILE *out, const struct cell_facts *cell)
{
	write_quoted(out, cell->workload ?: "");
	csv_text(out, cell->policy);
}

void csv_number(FILE *out, double value)
{
	fputc(',', out);
	if (isfinite(value))
		fprintf(out, "%.15g", value);
}

void csv_answer(FILE *out, enum answer answer)
{
	fputs(answer == ANSWER_UNKNOWN ? "," : answer == ANSWER_YES ? ",true" : ",false", out);
}

void csv_flags(FILE *out, const struct flags *flags)
{
	auto_free char *names = NULL;

	for_each(flag, flags->items, flags->count)
		text_append(&names, " ", "%s", flag->name);
	csv_text(out, names);
}

void csv_sweep_keys(const struct summary *summary, struct words *keys)
{
	const char *key;
	json_t *value;

	for_each(cell, summary->cells, summary->cell_count)
		json_object_foreach(cell->facts.params, key, value)
			words_add_once(keys, "%s", key);
}

void csv_end_heading(FILE *out, const struct words *keys)
{
	for_each(key, keys->items, keys->count)
		csv_text(out, *key);
	fputc('\n', out);
}

void csv_end_row(FILE *out, const struct words *keys, const struct cell_facts *cell)
{
	for_each(key, keys->items, keys->count) {
		const json_t *value = json_object_get(cell->params, *key);

		if (json_is_string(value))
			csv_text(out, json_string_value(value));
		else
			csv_number(out, doc_number(value, ""));
	}
	fputc('\n', out);
}
