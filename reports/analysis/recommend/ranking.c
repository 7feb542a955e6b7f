#include "reports/analysis/recommend/ranking.h"

bool ranking_can_use(const struct ranking *ranking, const struct metric *metric)
{
	for_each(cell, ranking->cells, ranking->count) {
		const struct summary_metric *figure = cell_metric(*cell, metric->name);

		if (isnan(figure->median) || figure->emulated)
			return false;
	}
	return ranking->count;
}

/* Equals keep the order of the profile. */
static int best_first(const void *a, const void *b, void *context)
{
	const struct summary_cell *one = *(const struct summary_cell *const *)a,
				  *other = *(const struct summary_cell *const *)b;
	const struct metric *metric = context;
	double x = cell_median(one, metric->name), y = cell_median(other, metric->name);

	return ((x > y) - (x < y)) * (metric->better == BETTER_HIGHER ? -1 : 1)
	               ?: (one > other) - (one < other);
}

void ranking_sort(const struct ranking *ranking)
{
	if (ranking->count)
		qsort_r(ranking->cells, ranking->count, sizeof(*ranking->cells), best_first,
		        (void *)ranking->metric);
}

size_t ranking_rank_end(const struct ranking *ranking, size_t first)
{
	size_t end = first + 1;

	for (size_t i = first; i < end; i++)
		for (size_t j = end; j < ranking->count; j++)
			if (!ranking->beats(ranking, ranking->cells[i], ranking->cells[j]))
				end = j + 1;
	return end;
}
