#include "reports/analysis/recommend/without_objective.h"

#include "reports/analysis/stats.h"

#define SIGNIFICANCE 0.05 /* over all pairs together */
#define SMALLEST_GAP 0.02

static bool beats(const struct ranking *ranking, const struct summary_cell *cell,
                  const struct summary_cell *rival)
{
	const struct summary_metric *a = cell_metric(cell, ranking->metric->name),
				    *b = cell_metric(rival, ranking->metric->name);
	auto_sample struct sample of_a = sample_of(a->values.items, a->values.count);
	auto_sample struct sample of_b = sample_of(b->values.items, b->values.count);
	double pairs = (double)(ranking->count * (ranking->count - 1)) / 2;

	return stats_welch_p(&of_a, &of_b) < SIGNIFICANCE / pairs &&
	       fabs(a->median - b->median) > SMALLEST_GAP * fmin(a->median, b->median);
}

static bool gives_an_order(struct ranking *ranking, const struct metric *metric)
{
	ranking->metric = metric;
	ranking_sort(ranking);
	return ranking_rank_end(ranking, 0) < ranking->count;
}

void ranking_without_objective(struct ranking *ranking)
{
	const struct metric *writes = metric_find("waf_system"),
			    *speed = metric_find("lookups_per_s");
	const struct metric *const choices[] = { writes, speed,
		                                 metric_find("ssd_refill_bytes_per_lookup"),
		                                 metric_find("swap_out_bytes") };
	const struct metric *chosen = NULL;

	ranking->beats = beats;
	for_each(metric, choices, ARRAY_SIZE(choices))
		if (!chosen && ranking_can_use(ranking, *metric))
			chosen = *metric;
	if (chosen == writes && !gives_an_order(ranking, writes) &&
	    ranking_can_use(ranking, speed) && gives_an_order(ranking, speed))
		chosen = speed;
	ranking->metric = chosen;
}
