/*
 * Stack distances: how many other units have been used since a unit last was. An LRU cache has the
 * unit if it has room for more than that (Mattson and others, 1970).
 */
#pragma once

#include "base/util.h"

/* Start it with a zeroed `tree` that has one more item than there will be uses. */
struct lru_stack {
	uint32_t *tree; /* a Fenwick tree over the uses, with a 1 at each unit's latest */
	size_t size;    /* how many uses there will be */
	uint32_t uses, units;
};

static inline void lru_stack_mark(struct lru_stack *stack, size_t at, int change)
{
	for (; at <= stack->size; at += at & -at)
		stack->tree[at] += (uint32_t)change;
}

/*
 * Takes the next use, and gives its distance. `position` is the unit's own, which this keeps. It
 * starts as 0, and the distance of that first use means nothing.
 */
static inline uint32_t lru_stack_use(struct lru_stack *stack, uint32_t *position)
{
	uint32_t distance = stack->units;

	for (size_t at = *position; at; at -= at & -at)
		distance -= stack->tree[at];
	if (*position)
		lru_stack_mark(stack, *position, -1);
	else
		stack->units++;
	lru_stack_mark(stack, *position = ++stack->uses, 1);
	return distance;
}
