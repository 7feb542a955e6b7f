/* Puts cells in order by one metric, but only as far as their trials tell them apart. */
#pragma once

#include "model/summary/summary.h"

struct ranking {
	const struct summary_cell **cells;
	size_t count;
	const struct metric *metric;
	double alpha;
	/* Whether the first is better than the second, beyond the noise. */
	bool (*beats)(const struct ranking *ranking, const struct summary_cell *cell,
	              const struct summary_cell *rival);
};

/* Whether there are cells, and each has a figure that is not an emulated time. */
bool ranking_can_use(const struct ranking *ranking, const struct metric *metric);
/* Best first, by their medians. */
void ranking_sort(const struct ranking *ranking);
/* The end of the rank that starts at `first`: every cell in it beats every cell after it. */
size_t ranking_rank_end(const struct ranking *ranking, size_t first);
