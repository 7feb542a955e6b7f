/*
 * Cuts one step of a trace into samples. A table's lookups fill its bags in order, and all tables
 * move on to a new sample wherever they start over. So a step may list its lookups sample by
 * sample, or table by table.
 */
#pragma once

#include <string.h>

#include "base/util.h"

struct seat {
	uint64_t sample, place;
};

struct cutter {
	struct seat *next; /* for each table; the caller owns them */
	uint64_t first_open, last_table;
};

static inline struct cutter cutter_start(struct seat *seats, size_t tables)
{
	return (struct cutter){ memset(seats, 0, tables * sizeof(*seats)) };
}

static inline struct seat cutter_seat(struct cutter *cutter, uint64_t table, uint64_t bag)
{
	struct seat *next = &cutter->next[table];

	cutter->first_open += table < cutter->last_table;
	cutter->last_table = table;
	if (next->place == bag)
		*next = (struct seat){ next->sample + 1, 0 };
	if (next->sample < cutter->first_open)
		*next = (struct seat){ cutter->first_open, 0 };
	return (struct seat){ next->sample, next->place++ };
}
