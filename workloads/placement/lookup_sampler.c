#include "workloads/placement/lookup_sampler.h"

#include "base/clock.h"

#define PERIODS_PER_S 10
#define FIRST_STEP_SAMPLES 64 /* before the workload's speed is known */

void lookup_sampler_init(struct lookup_sampler *sampler, const struct store *store,
                         struct locator *locator)
{
	const struct stream_shape *shape = store->request->stream->shape;

	*sampler = (struct lookup_sampler){
		.store = store,
		.locator = locator,
		.served = store_served_tallies(store),
		.bag = xcalloc(shape->largest_bag, sizeof(*sampler->bag)),
		.mean_gap = divide_up(stream_step_lookups_max(shape), FIRST_STEP_SAMPLES),
	};
}

static uint64_t draw_below(struct lookup_sampler *sampler, uint64_t limit)
{
	return random_below(random_at(0, sampler->draws++), limit);
}

static void adjust_gap(struct lookup_sampler *sampler, uint64_t now_ns)
{
	const uint64_t hz = sampler->locator->job->placement_hz;
	const uint64_t elapsed_ns = now_ns - sampler->period_start_ns;

	if (elapsed_ns < NS_PER_S / PERIODS_PER_S && sampler->period_samples <= hz / PERIODS_PER_S)
		return;
	sampler->mean_gap = (uint64_t)ceil((double)sampler->period_lookups * 1e9 /
	                                   ((double)MAX(elapsed_ns, 1) * (double)hz));
	sampler->mean_gap = MAX(sampler->mean_gap, 1);
	/* A gap that was drawn at another speed must not hold up the next sample. */
	sampler->until_next = draw_below(sampler, sampler->mean_gap);
	sampler->period_start_ns = now_ns;
	sampler->period_lookups = sampler->period_samples = 0;
}

/* The item of a step's lookup number `position`. False if the bag is not full that far. */
static bool read_item(const struct lookup_sampler *sampler, uint64_t step, uint64_t position,
                      uint64_t *item)
{
	const struct stream *stream = sampler->store->request->stream;
	const struct stream_shape *shape = stream->shape;
	const uint64_t sample = step * shape->batch + position / shape->sample_lookups;
	uint64_t slot = position % shape->sample_lookups;
	const size_t table = stream_table_of_slot(shape, slot);

	slot -= shape->tables[table].first_slot;
	if (slot >= stream_items(stream, (struct stream_span){ table, sample, 1 }, sampler->bag))
		return false;
	*item = sampler->bag[slot];
	return true;
}

static void count(const struct lookup_sampler *sampler, enum place place, uint64_t weight)
{
	*sampler->served.lookups[place] += weight;
	++*sampler->served.samples;
}

static int locate(struct lookup_sampler *sampler, const uint64_t *items, size_t item_count,
                  struct error *err)
{
	enum place places[LOCATOR_BATCH];

	TRY(locator_find(sampler->locator, sampler->store, items, item_count, places, err));
	for (size_t i = 0; i < item_count; i++) {
		if (places[i] == PLACE_UNKNOWN)
			*APPEND(sampler->unmapped, sampler->unmapped_count) =
				(struct lookup_sample){ items[i], sampler->mean_gap };
		else
			count(sampler, places[i], sampler->mean_gap);
	}
	sampler->period_samples += item_count;
	return 0;
}

int lookup_sampler_before_step(struct lookup_sampler *sampler, uint64_t step, uint64_t now_ns,
                               struct error *err)
{
	const uint64_t lookups = stream_step_lookups_max(sampler->store->request->stream->shape);

	adjust_gap(sampler, now_ns);
	while (sampler->until_next < lookups) {
		uint64_t items[LOCATOR_BATCH] = { 0 };
		size_t item_count = 0;

		/* An even gap would beat with the order of the tables. */
		for (; sampler->until_next < lookups && item_count < LOCATOR_BATCH;
		     sampler->until_next += 1 + draw_below(sampler, 2 * sampler->mean_gap - 1))
			item_count +=
				read_item(sampler, step, sampler->until_next, &items[item_count]);
		TRY(locate(sampler, items, item_count, err));
	}
	sampler->until_next -= lookups;
	sampler->period_lookups += lookups;
	return 0;
}

int lookup_sampler_after_step(struct lookup_sampler *sampler, struct error *err)
{
	for_each(sample, sampler->unmapped, sampler->unmapped_count) {
		enum place place;

		TRY(locator_find(sampler->locator, sampler->store, &sample->item, 1, &place, err));
		/* One that has left memory again was not on the drive when it was wanted. */
		if (place != PLACE_UNKNOWN && place != PLACE_SSD)
			count(sampler, place, sample->weight);
	}
	free(TAKE(sampler->unmapped));
	sampler->unmapped_count = 0;
	return 0;
}

void lookup_sampler_free(struct lookup_sampler *sampler)
{
	free(sampler->bag);
	free(sampler->unmapped);
}
