/* In a sweep of the workload's size, finds where thrashing starts. */
#include "reports/analysis/run/run.h"
#include "reports/analysis/run/sweep.h"

/*
 * A major fault costs about a thousand lookups, so at this rate faults take most of the time. Pages
 * that only the fill pushed out trickle back at well below it.
 */
#define THRASH_PAGES_PER_LOOKUP 1e-2

static double pages_per_lookup(const struct summary *summary, const struct summary_cell *cell)
{
	return cell_is_valid(cell) ? cell_median(cell, "ssd_refill_bytes_per_lookup") /
	                                     summary->run.platform.page_bytes
	                           : NAN;
}

/* A size counts as the cliff only if every larger one thrashes too. */
static struct cliff find_cliff(const struct summary *summary, const struct sweep_slice *line)
{
	struct cliff cliff = {
		.name = xstrdup(line->name),
		.workload = text_copy(line->cells[0]->facts.workload),
		.policy = text_copy(line->cells[0]->facts.policy),
		.quiet_bytes = NAN,
		.thrashing_bytes = NAN,
		.memory_bytes = NAN,
	};

	for (size_t i = 0; i < line->cell_count; i++) {
		const struct cell_facts *facts = &line->cells[i]->facts;
		double pages = pages_per_lookup(summary, line->cells[i]);

		if (!isnan(pages))
			cliff.memory_bytes = (double)cell_memory_bytes(facts);
		if (pages < THRASH_PAGES_PER_LOOKUP)
			cliff.quiet_bytes = fmax(cliff.quiet_bytes, (double)facts->spec.bytes);
	}
	for (size_t i = 0; i < line->cell_count; i++) {
		double bytes = (double)line->cells[i]->facts.spec.bytes;

		if (pages_per_lookup(summary, line->cells[i]) >= THRASH_PAGES_PER_LOOKUP &&
		    !(bytes <= cliff.quiet_bytes))
			cliff.thrashing_bytes = fmin(cliff.thrashing_bytes, bytes);
	}
	return cliff;
}

static void add_cliffs(struct summary *summary, const struct sweep *sweep,
                       const struct sweep_axis *size)
{
	CLEANUP(sweep_slices_free)
	struct sweep_slices lines = sweep_slices_of(summary, sweep, size, NULL);

	for_each(line, lines.items, lines.count)
		*APPEND(summary->cliffs, summary->cliff_count) = find_cliff(summary, line);
}

void find_cliffs(struct summary *summary)
{
	CLEANUP(sweeps_free) struct sweeps sweeps = sweeps_of(summary);

	/* Without a swap file, no size could have thrashed. */
	if (!summary->run.tiers.swap_bytes)
		return;
	for_each(sweep, sweeps.items, sweeps.count)
		for_each(axis, sweep->axes, sweep->axis_count)
			if (text_after(axis->key, "workload.") && text_equal(axis->label, "size"))
				add_cliffs(summary, sweep, axis);
}
