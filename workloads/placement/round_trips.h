/*
 * Ping-pong: data that goes from one memory tier to another and back. The kernel does not count it,
 * so a fixed sample of the items is located again and again. A trip that is over between two looks
 * is missed.
 */
#pragma once

#include "workloads/placement/locator.h"

#define ROUND_TRIPS_WATCHED_MAX 2048

struct watched_item {
	enum place place;
	enum place origin; /* where it last came from, unless that move ended a trip */
};

struct round_trips {
	const struct store *store;
	struct locator *locator;
	struct watched_item items[ROUND_TRIPS_WATCHED_MAX];
	size_t count, next;
	uint64_t looked_ns;
	_Atomic uint64_t *bytes; /* of the tables that the trips stand for, counted one way */
};

void round_trips_init(struct round_trips *trips, const struct store *store,
                      struct locator *locator);
/* Between steps: looks at as many items as are due. */
int round_trips_look(struct round_trips *trips, uint64_t now_ns, struct error *err);
/* At the edge of a window, so that no trip that began before it counts. */
void round_trips_forget(struct round_trips *trips);

/* Notes where an item is now, and says whether that ends a trip. */
bool watched_item_returns(struct watched_item *item, enum place place);
