/*
 * A use hits in an LRU cache if its stack distance fits. A write makes a new write-back only if its
 * unit has been evicted since the write before, which is so if the largest distance between the two
 * does not fit (Thompson and Smith, 1989).
 */
#include "workloads/capacity/curves.h"

#include "base/alloc.h"
#include "workloads/capacity/stack.h"
#include "workloads/floor/floor.h"

#define PURPOSE "the miss curve (capacity.exact)"
#define UNKNOWN UINT32_MAX
/* A unit that is used this early is hot, and has been dirty since before the history began. */
#define EARLY_ONE_IN 8
#define FILLED_SHARE 0.95
#define FLOOR_EPOCHS 8192

struct unit_state {
	uint32_t position;       /* of its latest use, from 1; or 0 */
	uint32_t dirty_distance; /* the largest since it was last written */
};

int lru_curve_make(struct lru_curve *curve, const struct history *history, struct error *err)
{
	const size_t count = history->uses.count;
	auto_free struct unit_state *units = NULL;
	auto_free uint32_t *tree = NULL;
	struct lru_stack stack;

	*curve = (struct lru_curve){ *history };
	curve->history.uses = (struct uses){ 0 };
	TRY(alloc_array(&curve->refills, history->seen_units + 1, PURPOSE, err));
	TRY(alloc_array(&curve->writes, history->seen_units + 1, PURPOSE, err));
	TRY(alloc_array(&units, history->seen_units + 1, PURPOSE, err));
	TRY(alloc_array(&tree, count + 1, PURPOSE, err));
	stack = (struct lru_stack){ tree, count };

	for (size_t at = 1; at <= count; at++) {
		const uint64_t use = history->uses.items[at - 1];
		const bool is_counted = at > history->warm_count;
		struct unit_state *unit = &units[use / 2];
		const bool is_known = unit->position;
		const uint32_t others = lru_stack_use(&stack, &unit->position);

		if (is_known) {
			curve->refills[others] += is_counted;
			unit->dirty_distance = MAX(unit->dirty_distance, others + 1);
		} else {
			unit->dirty_distance = at < count / EARLY_ONE_IN ? 0 : UNKNOWN;
		}
		if (use % 2 && is_counted && unit->dirty_distance == UNKNOWN)
			curve->first_writes++;
		else if (use % 2 && is_counted && unit->dirty_distance)
			curve->writes[unit->dirty_distance - 1]++;
		unit->dirty_distance = use % 2 ? 0 : unit->dirty_distance;
	}
	for (size_t size = history->seen_units; size-- > 0;) {
		curve->refills[size] += curve->refills[size + 1];
		curve->writes[size] += curve->writes[size + 1];
	}
	return 0;
}

/*
 * Of the uses after the warm-up that are their unit's first. While the history has not filled a
 * cache, the rest of that holds other units, taken at random; so a first use may hit by chance.
 */
static double first_use_miss_share(const struct history *history, double size)
{
	double from = (double)history->warm_units, to = (double)history->seen_units,
	       all = history->units;
	double filled_at = fmin(fmax(size, from), to);

	if (size <= from || to == from)
		return 1;
	return ((all - size) * log((all - from) / (all - filled_at)) + to - filled_at) /
	       (to - from);
}

static double between(const uint32_t *counts, uint64_t last, double size)
{
	size_t below = (size_t)fmin(size, (double)last);

	return below == last ? counts[last]
	                     : counts[below] -
	                               (size - (double)below) * (counts[below] - counts[below + 1]);
}

struct unit_traffic lru_curve_at(const struct lru_curve *curve, double units)
{
	const struct history *history = &curve->history;
	double size = fmax(units / history->scale, 0), first_misses;

	if (size >= history->units)
		return (struct unit_traffic){ 0 };
	first_misses = first_use_miss_share(history, size);
	/* A sample of the units may have had more than its share of the lookups. */
	return (struct unit_traffic){
		fmin((between(curve->refills, history->seen_units, size) +
		      first_misses * (double)(history->seen_units - history->warm_units)) /
		             history->lookups,
		     history->uses_per_lookup),
		fmin((between(curve->writes, history->seen_units, size) +
		      first_misses * (double)curve->first_writes) /
		             history->lookups,
		     history->uses_per_lookup),
	};
}

double lru_curve_filled_units(const struct lru_curve *curve)
{
	const struct history *history = &curve->history;

	return !history->log_lookups || (double)history->warm_units >= FILLED_SHARE * history->units
	               ? INFINITY
	               : (double)history->warm_units * history->scale;
}

void lru_curve_free(struct lru_curve *curve)
{
	free(TAKE(curve->refills));
	free(TAKE(curve->writes));
}

struct relative_curve relative_curve_start(const struct history *history)
{
	static const double shares[CURVE_SIZES] = { 1.0 / 512, 1.0 / 128, 1.0 / 32, 1.0 / 16,
		                                    1.0 / 8,   2.0 / 8,   3.0 / 8,  4.0 / 8,
		                                    5.0 / 8,   6.0 / 8,   7.0 / 8,  31.0 / 32 };
	struct relative_curve curve;

	for (size_t i = 0; i < CURVE_SIZES; i++) {
		curve.sizes[i] = (uint64_t)(shares[i] * (double)history->warm_units);
		curve.ratios[i] = (struct unit_traffic){ 1, 1 };
	}
	return curve;
}

void relative_curve_set(struct relative_curve *curve, const struct lru_curve *lru, size_t at,
                        uint64_t refills, uint64_t writes)
{
	const struct history *history = &lru->history;
	struct unit_traffic usual = lru_curve_at(lru, (double)curve->sizes[at] * history->scale);

	if (usual.refills > 0)
		curve->ratios[at].refills = (double)refills / history->lookups / usual.refills;
	if (usual.writes > 0)
		curve->ratios[at].writes = (double)writes / history->lookups / usual.writes;
}

struct unit_traffic relative_curve_at(const struct relative_curve *curve,
                                      const struct lru_curve *lru, double units)
{
	struct unit_traffic traffic = lru_curve_at(lru, units);
	const double size = units / lru->history.scale;
	const struct unit_traffic *ratio = curve->ratios;
	const uint64_t *below = curve->sizes;
	double part;

	for (; below + 2 < curve->sizes + CURVE_SIZES && (double)below[1] < size; below++)
		ratio++;
	part = fmin(fmax((size - (double)below[0]) / (double)(below[1] - below[0]), 0), 1);
	traffic.refills *= ratio[0].refills + part * (ratio[1].refills - ratio[0].refills);
	traffic.writes *= ratio[0].writes + part * (ratio[1].writes - ratio[0].writes);
	return traffic;
}

static void add_to_floor(struct floor *floor, const struct uses *uses, size_t from, size_t to)
{
	const size_t epoch_uses = uses->count / FLOOR_EPOCHS + 1;

	for (size_t at = from; at < to; at += epoch_uses)
		floor_add(floor, at / epoch_uses, uses->items + at, MIN(epoch_uses, to - at));
}

int relative_curve_of_floor(struct relative_curve *curve, const struct lru_curve *lru,
                            const struct history *history, struct error *err)
{
	CLEANUP(floor_free) struct floor floor = { 0 };
	struct floor warm;

	*curve = relative_curve_start(history);
	TRY(floor_init(&floor, history->seen_units + 1, FLOOR_EPOCHS, curve->sizes, CURVE_SIZES,
	               err));
	add_to_floor(&floor, &history->uses, 0, history->warm_count);
	warm = floor;
	add_to_floor(&floor, &history->uses, history->warm_count, history->uses.count);
	for (size_t i = 0; i < CURVE_SIZES; i++)
		relative_curve_set(curve, lru, i, floor.reads.lost[i] - warm.reads.lost[i],
		                   floor.writes.lost[i] - warm.writes.lost[i]);
	return 0;
}
