/*
 * Cuts one step of a trace into samples. A table's lookups fill its bags in order, and all tables
 * move on to a new sample wherever they start over. So a step may list its lookups sample by
 * sample, or table by table.
 */
#pragma once

#include <string.h>

#include "base/util.h"

struct bag_place {
	uint64_t sample, place;
};

struct cutter {
	struct bag_place *next; /* for each table; the caller owns them */
	uint64_t first_open, last_table;
};

static inline struct cutter cutter_start(struct bag_place *places, size_t tables)
{
	return (struct cutter){ memset(places, 0, tables * sizeof(*places)) };
}

static inline struct bag_place cutter_place(struct cutter *cutter, uint64_t table, uint64_t bag)
{
	struct bag_place *next = &cutter->next[table];

	cutter->first_open += table < cutter->last_table;
	cutter->last_table = table;
	if (next->place == bag)
		*next = (struct bag_place){ next->sample + 1, 0 };
	if (next->sample < cutter->first_open)
		*next = (struct bag_place){ cutter->first_open, 0 };
	return (struct bag_place){ next->sample, next->place++ };
}
