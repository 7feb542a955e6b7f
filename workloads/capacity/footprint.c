/*
 * An LRU cache that is as large as what a program touches in some time misses at the rate at which
 * that amount is then growing (Denning and Schwartz, 1972).
 */
#include "workloads/capacity/footprint.h"

#include "base/units.h"

static void predict(const void *state, struct prediction *prediction)
{
	const struct working_set_facts *facts = state;
	const double *ages = facts->ages_ns.items, *touched = facts->touched_bytes.items;
	const double bytes = (double)(prediction->fast_bytes + prediction->slow_bytes);
	size_t at = 0;

	while (at + 1 < facts->ages_ns.count && touched[at] < bytes)
		at++;
	/* Below the first reading the growth is faster than was seen, by an unknown amount. */
	prediction->is_beyond_evidence = !at && bytes < facts->total_bytes;
	if (prediction->is_beyond_evidence)
		return;
	/* Past the last reading it can only slow down. Every page that leaves may be dirty. */
	prediction->refill_bytes_per_s =
		bytes >= facts->total_bytes
			? 0
			: 1e9 * (touched[at] - touched[at - 1]) / (ages[at] - ages[at - 1]);
	/* What no reading saw may still come back, in a longer time than was watched. */
	if (bytes < facts->total_bytes && prediction->refill_bytes_per_s == 0)
		prediction->refill_bytes_per_s = 1e9 * (double)page_size() / ages[at];
	prediction->write_bytes_per_s = prediction->refill_bytes_per_s;
}

static void free_facts(void *state)
{
	schema_free(&working_set_facts_schema, state);
	free(state);
}

int predictors_of_footprint(struct predictors *predictors, const struct summary_cell *cell,
                            struct error *err)
{
	const struct working_set_facts *facts = cell->working_set;
	struct predictor *predictor;
	struct label watched;

	if (!working_set_is_known(facts))
		return fail_input(err, "its working set was not measured: %s",
		                  cell_metric(cell, "working_set_bytes")->reason
		                          ?: "the result is from a version of tierbench that does "
		                             "not measure it");
	watched = units_duration(facts->ages_ns.items[facts->ages_ns.count - 1]);
	predictor = predictors_add(predictors, "working-set", "kernel paging");
	predictor->basis = BASIS_WORKING_SET;
	predictor->policy = "tpp";
	predictor->policy_without_slow = "swap-only";
	predictor->data_bytes = predictor->ample_bytes = (uint64_t)ceil(facts->total_bytes);
	predictor->working_set_bytes = working_set_bytes(facts);
	predictor->state = schema_clone(&working_set_facts_schema, facts);
	predictor->predict = predict;
	predictor->free = free_facts;

	words_add(&predictor->cautions,
	          "The working set is the memory that the program touched within %s. Of the "
	          "program's %s, %s was not touched in that time, but may still be needed later. "
	          "To watch for longer, raise run.working_set_window.",
	          watched.text, units_bytes(facts->total_bytes).text,
	          units_bytes(fmax(facts->total_bytes - working_set_bytes(facts), 0)).text);
	words_add(&predictor->cautions,
	          "The working set does not show how often a page is used, so access shares and "
	          "slowdown cannot be predicted. It does not show which pages are written either, "
	          "so the drive's life assumes that all of them are. Files that the program reads "
	          "without mapping them are left out.");
	if (facts->is_lower_bound)
		words_add(&predictor->cautions,
		          "The kernel was reclaiming memory during the measurement, so the true "
		          "working set may be larger.");
	return 0;
}
