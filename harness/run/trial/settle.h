/*
 * Whether paging traffic has reached a steady state. Swap-ins decide, because they are smooth
 * where writes come in bursts; migrations decide only when nothing is swapped in.
 */
#pragma once

#include "base/util.h"

#define TRAFFIC_POINTS 256

/* Running totals. */
struct traffic_point {
	double steps, lookups, refilled_pages, migrated_pages, seconds;
	double swapped_pages; /* a level, not a total */
};

/* Zeroed is empty. It thins itself evenly when full. */
struct traffic {
	struct traffic_point points[TRAFFIC_POINTS];
	size_t count;
	uint64_t offered;
	unsigned int thinnings;
};

void traffic_add(struct traffic *traffic, struct traffic_point point);

/* For a warm-up: swap has turned over twice, and the last two quarters agree within 5%. */
bool settle_reached(const struct traffic *traffic);
/* For a measured window: its halves differ by more than 15%. */
bool settle_drifted(const struct traffic *traffic);
