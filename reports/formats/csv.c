/* One row for each cell and metric. A figure that is missing is an empty field, with its reason. */
#include "reports/analysis/stats.h"
#include "reports/formats/formats.h"

/* A spreadsheet would run text that starts like a formula. */
static void write_field(FILE *out, const char *text, char after)
{
	fputs(*text && strchr("=+-@\t\r", *text) ? "\"'" : "\"", out);
	for (; *text; text++)
		fprintf(out, *text == '"' ? "\"%c" : "%c", *text);
	fprintf(out, "\"%c", after);
}

static void write_row(FILE *out, const json_t *cell, const char *params, const char *name,
                      const json_t *entry)
{
	CLEANUP(sample_free) struct sample sample = sample_from_json(doc_get(entry, "values"));

	write_field(out, doc_text(cell, "workload"), ',');
	write_field(out, doc_text(cell, "policy"), ',');
	write_field(out, params, ',');
	write_field(out, doc_text(cell, "status"), ',');
	fprintf(out, "%zu,%s,%s,", (size_t)doc_count(cell, "trials"), name,
	        doc_text(entry, "unit"));
	if (sample.count)
		fprintf(out, "%.15g,%.15g,%.15g,", sample_median(&sample), sample.values[0],
		        sample.values[sample.count - 1]);
	else
		fputs(",,,", out);
	fprintf(out, "%s,", doc_flag(entry, "emulated") ? "true" : "false");
	write_field(out, doc_text(entry, "method"), ',');
	write_field(out, doc_text(entry, "reason"), '\n');
}

static int write_csv(FILE *out, const json_t *summary, UNUSED const struct record *record,
                     UNUSED struct error *err)
{
	json_t *cell, *entry;
	const char *name;
	size_t i;

	fputs("workload,policy,params,status,trials,metric,unit,median,min,max,emulated,method,"
	      "reason\n",
	      out);
	json_array_foreach(doc_get(summary, "cells"), i, cell) {
		auto_free char *params =
			json_dumps(doc_get(cell, "params"), JSON_COMPACT | JSON_REAL_PRECISION(15));

		json_object_foreach(doc_get(cell, "metrics"), name, entry)
			write_row(out, cell, params ?: "{}", name, entry);
	}
	return 0;
}

const struct report_format csv_format = { "csv", ".csv", write_csv };
