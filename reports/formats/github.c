/* The gated metrics, for github-action-benchmark. Emulated times are left out. */
#include "reports/analysis/gate.h"
#include "reports/analysis/stats.h"
#include "reports/formats/format.h"

/* Its customSmallerIsBetter has one direction for all, so a rate is given as its inverse. */
static void add_entry(json_t *entries, const struct summary_cell *cell, const struct metric *metric)
{
	const struct numbers *values = &cell_metric(cell, metric->name)->values;
	auto_sample struct sample trials = sample_of(values->items, values->count);
	bool is_rate = metric->better == BETTER_HIGHER, of_bytes = metric->unit == UNIT_BYTES_PER_S;
	const char *inverse_unit = of_bytes ? "ns/KiB" : "ns/lookup";
	json_t *entry;

	for (size_t t = 0; is_rate && t < trials.count; t++)
		trials.values[t] = (of_bytes ? 1e9 * KIB : 1e9) / trials.values[t];
	sample_sort(&trials);
	if (!isfinite(sample_median(&trials)))
		return;
	entry = json_object();
	doc_set_text(entry, "name", "%s: %s%s", cell->facts.name ?: "", is_rate ? "1 / " : "",
	             metric->name);
	doc_set_text(entry, "unit", "%s", is_rate ? inverse_unit : metric_unit_name(metric));
	doc_set_number(entry, "value", sample_median(&trials));
	doc_set_text(entry, "range", "± %.3g",
	             (trials.values[trials.count - 1] - trials.values[0]) / 2);
	doc_set_text(entry, "extra", "median of %zu trials", trials.count);
	json_array_append_new(entries, entry);
}

static void write_github(FILE *out, const struct report *report)
{
	CLEANUP(gate_free) struct gate gate = gate_of_summary(report->summary);
	auto_json json_t *entries = json_array();

	for_each(cell, report->summary->cells, report->summary->cell_count)
		for_each(metric, gate.metrics, gate.metric_count)
			if (gate_covers(&gate, cell, *metric))
				add_entry(entries, cell, *metric);
	format_json.write(out, &(struct report){ .json = entries });
}

const struct format format_github = { "github-benchmark", ".github-benchmark", FORMAT_OF_SUMMARY,
	                              write_github };
