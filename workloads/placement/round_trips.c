#include "workloads/placement/round_trips.h"

#include "base/clock.h"

#define SWEEP_NS (500 * NS_PER_MS) /* between two looks at the same item */
#define LOOKS_MIN 16               /* for one system call */

void round_trips_init(struct round_trips *trips, const struct store *store, struct locator *locator)
{
	/* A row that an accelerator caches has not moved in the host. */
	while (store->type->level >= STORE_LEVEL_DEVICE)
		store = store->below;
	trips->store = store;
	trips->locator = locator;
	trips->count = MIN(store->request->stream->shape->items, ROUND_TRIPS_WATCHED_MAX);
	trips->bytes = workload_tally(store->request->worker->progress, "round_trip_bytes");
	round_trips_forget(trips);
}

void round_trips_forget(struct round_trips *trips)
{
	for_each(item, trips->items, trips->count)
		*item = (struct watched_item){ PLACE_UNKNOWN, PLACE_UNKNOWN };
}

bool watched_item_returns(struct watched_item *item, enum place place)
{
	bool returns = place == item->origin;

	if (place == PLACE_UNKNOWN || place == item->place)
		return false;
	/* A trip by way of the drive is swapping, which has counters of its own. */
	if (returns || place == PLACE_SSD || item->place == PLACE_SSD)
		*item = (struct watched_item){ place, PLACE_UNKNOWN };
	else
		*item = (struct watched_item){ place, item->place };
	return returns;
}

static int look_at_next(struct round_trips *trips, size_t count, struct error *err)
{
	const struct store_request *request = trips->store->request;
	const uint64_t all = request->stream->shape->items;
	uint64_t items[LOCATOR_BATCH] = { 0 };
	enum place places[LOCATOR_BATCH];

	for (size_t i = 0; i < count; i++)
		items[i] = pages_sample(all, trips->count, (trips->next + i) % trips->count, 0);
	TRY(locator_find(trips->locator, trips->store, items, count, places, err));
	for_each(place, places, count) {
		if (watched_item_returns(&trips->items[trips->next], *place))
			*trips->bytes += all * request->item_bytes / trips->count;
		trips->next = (trips->next + 1) % trips->count;
	}
	return 0;
}

int round_trips_look(struct round_trips *trips, uint64_t now_ns, struct error *err)
{
	size_t due = MIN(now_ns - trips->looked_ns, SWEEP_NS) * trips->count / SWEEP_NS;

	if (due < MIN(LOOKS_MIN, trips->count))
		return 0;
	trips->looked_ns = now_ns;
	for (size_t done = 0; done < due; done += LOCATOR_BATCH)
		TRY(look_at_next(trips, MIN(due - done, LOCATOR_BATCH), err));
	return 0;
}
