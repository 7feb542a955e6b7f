/* A profile's [capacity] section: what `tierbench capacity` is to find. A run ignores it. */
#pragma once

#include "base/option.h"

/* What is not given is 0. */
struct capacity_section {
	double max_slowdown, min_hit_share;
	uint64_t min_life_ns;
	uint64_t lookups_per_s;
	double fast_price, slow_price; /* for each GiB */
	uint64_t fast_min_bytes, fast_max_bytes, slow_max_bytes;
	uint64_t log_lookups;
	int is_exact;
};

extern const struct option_row capacity_options[];

int capacity_section_read(const struct settings *profile, struct capacity_section *section,
                          struct error *err);
