/* One row for each cell and metric. A figure that is missing is an empty field, with its reason. */
#include <inttypes.h>

#include "model/summary/summary.h"
#include "reports/analysis/stats.h"
#include "reports/formats/format.h"

/* A spreadsheet would run text that starts like a formula. */
static void write_field(FILE *out, const char *text, char after)
{
	fputs(*text && strchr("=+-@\t\r", *text) ? "\"'" : "\"", out);
	for (; *text; text++)
		fprintf(out, *text == '"' ? "\"%c" : "%c", *text);
	fprintf(out, "\"%c", after);
}

static void write_row(FILE *out, const struct summary_cell *cell, const char *params,
                      const struct summary_metric *entry)
{
	auto_sample struct sample sample = sample_of(entry->values.items, entry->values.count);

	write_field(out, cell->facts.workload ?: "", ',');
	write_field(out, cell->facts.policy ?: "", ',');
	write_field(out, params ?: "{}", ',');
	write_field(out, trial_status_name(cell->status), ',');
	fprintf(out, "%" PRIu64 ",%s,%s,", cell->trials, entry->metric->name,
	        metric_unit_name(entry->metric));
	if (sample.count)
		fprintf(out, "%.15g,%.15g,%.15g,", entry->median, sample.values[0],
		        sample.values[sample.count - 1]);
	else
		fputs(",,,", out);
	fprintf(out, "%s,", entry->emulated ? "true" : "false");
	write_field(out, entry->method ?: "", ',');
	write_field(out, entry->reason ?: "", '\n');
}

static void write_csv(FILE *out, const struct report *report)
{
	fputs("workload,policy,params,status,trials,metric,unit,median,min,max,emulated,method,"
	      "reason\n",
	      out);
	for_each(cell, report->summary->cells, report->summary->cell_count) {
		auto_free char *params =
			json_dumps(cell->facts.params, JSON_COMPACT | JSON_REAL_PRECISION(15));

		for_each(entry, cell->metrics.items, cell->metrics.count)
			write_row(out, cell, params, entry);
	}
}

const struct format format_csv = { "csv", ".csv", FORMAT_OF_SUMMARY, write_csv };
