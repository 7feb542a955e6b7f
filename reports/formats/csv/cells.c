/* One row for each cell and metric. A figure that is missing is an empty field, with its reason. */
#include <inttypes.h>

#include "reports/analysis/stats.h"
#include "reports/formats/csv/fields.h"
#include "reports/formats/format.h"

/* Scripts count on the places of these columns, so a new one goes after them. */
#define HEADING                                                                                    \
	"workload,policy,params,status,trials,metric,unit,median,min,max,emulated,method,reason,"  \
	"settled,acted,flags,lower_bound"

static void write_row(FILE *out, const struct summary_cell *cell, const char *params,
                      const struct summary_metric *entry, const struct words *keys)
{
	auto_sample struct sample sample = sample_of(entry->values.items, entry->values.count);

	csv_start_row(out, &cell->facts);
	csv_text(out, params ?: "{}");
	csv_text(out, trial_status_name(cell->status));
	fprintf(out, ",%" PRIu64 ",%s,%s", cell->trials, entry->metric->name,
	        metric_unit_name(entry->metric));
	csv_number(out, entry->median);
	csv_number(out, sample.count ? sample.values[0] : NAN);
	csv_number(out, sample.count ? sample.values[sample.count - 1] : NAN);
	csv_answer(out, answer_of(entry->emulated));
	csv_text(out, entry->method);
	csv_text(out, entry->reason);
	csv_answer(out, cell->settled);
	csv_answer(out, cell->trials ? answer_of(cell->acted) : ANSWER_UNKNOWN);
	csv_flags(out, &cell->flags);
	csv_answer(out, answer_of(entry->lower_bound));
	csv_end_row(out, keys, &cell->facts);
}

static void write_csv(FILE *out, const struct report *report)
{
	auto_words struct words keys = { 0 };

	csv_sweep_keys(report->summary, &keys);
	fputs(HEADING, out);
	csv_end_heading(out, &keys);
	for_each(cell, report->summary->cells, report->summary->cell_count) {
		auto_free char *params =
			json_dumps(cell->facts.params, JSON_COMPACT | JSON_REAL_PRECISION(15));

		for_each(entry, cell->metrics.items, cell->metrics.count)
			write_row(out, cell, params, entry, &keys);
	}
}

const struct format format_csv = { "csv", ".csv", FORMAT_OF_SUMMARY, write_csv };
