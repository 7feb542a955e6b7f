/* Fills in `slowdown`: each cell's time, over that of the same workload in fast memory alone. */
#include "reports/analysis/run/run.h"
#include "reports/analysis/stats.h"

/* A program that counts no lookups is taken to do the same work in every trial. */
static const struct summary_metric *pace_of(const struct summary_cell *cell)
{
	const struct summary_metric *rate = cell_metric(cell, "lookups_per_s");

	return isnan(rate->median) && cell->facts.spec.command ? cell_metric(cell, "window_ns")
	                                                       : rate;
}

static bool is_in_fast_memory(const struct summary_cell *cell)
{
	return cell_is_valid(cell) && cell->facts.placement == PLACEMENT_FAST &&
	       pace_of(cell)->median > 0;
}

static double slowdown_of(const struct summary_metric *reference, double value)
{
	return reference->metric->better == BETTER_HIGHER ? reference->median / value
	                                                  : value / reference->median;
}

static void fill_in(struct summary_cell *cell, const struct summary_cell *reference)
{
	struct summary_metric *slowdown = (struct summary_metric *)cell_metric(cell, "slowdown");
	const struct summary_metric *own = pace_of(cell), *theirs = pace_of(reference);
	auto_sample struct sample values = { 0 };

	if (!(own->median > 0) || own->metric != theirs->metric)
		return;
	for (size_t i = 0; i < own->values.count; i++)
		slowdown->values.items[i] = slowdown_of(theirs, own->values.items[i]);
	values = sample_of(slowdown->values.items, slowdown->values.count);
	slowdown->median = sample_median(&values);
	free(TAKE(slowdown->reason));
	slowdown->method = xasprintf("against the median of %s", reference->facts.name ?: "");
}

/* Maps each workload to its last cell in fast memory. */
static void note_references(const struct summary *summary, const struct summary_cell *cells,
                            size_t count, json_t *references)
{
	for_each(cell, cells, count)
		if (is_in_fast_memory(cell) && cell->workload_id)
			json_object_set_new(references, cell->workload_id,
			                    json_integer(cell - summary->cells));
}

void measure_slowdowns(struct summary *summary)
{
	auto_json json_t *references = json_object();

	if (summary->run.platform.emulated)
		return;
	note_references(summary, summary->cells, summary->cell_count, references);
	for_each_group(first, summary) {
		size_t size = summary_group_size(summary, first);

		/* A group's own reference ran nearest to it in time. */
		note_references(summary, first, size, references);
		for_each(cell, summary->cells + (first - summary->cells), size) {
			const json_t *place = json_object_get(references, cell->workload_id ?: "");

			if (place && !(cell->facts.spec.rate > 0))
				fill_in(cell, &summary->cells[json_integer_value(place)]);
		}
	}
}
