#include "reports/analysis/capacity/search.h"

#include "model/profile/sections.h"

#define STEPS_MIN 256 /* between no memory and enough for all the data */
#define SLOWDOWN_MARGIN 1.1
#define HITS_MARGIN 0.9
#define LIFE_DAYS_DEFAULT (5 * DAYS_A_YEAR)
#define NS_A_DAY 86400e9

struct search {
	struct forecast *forecast;
	const struct capacity_question *question;
	uint64_t step_bytes;
};

static struct prediction predict(const struct search *search, uint64_t fast_bytes,
                                 uint64_t slow_bytes)
{
	return capacity_predict(search->question, search->forecast->predictor, fast_bytes,
	                        slow_bytes);
}

/* With this much, nothing is on the drive. */
static uint64_t ample_slow_bytes(const struct search *search, uint64_t fast_bytes)
{
	uint64_t ample = search->forecast->predictor->ample_bytes;

	return roundup(ample - MIN(ample, fast_bytes), search->step_bytes);
}

static uint64_t most_slow_bytes(const struct search *search, uint64_t fast_bytes)
{
	return MIN(ample_slow_bytes(search, fast_bytes),
	           search->question->options.slow_max_bytes ?: UINT64_MAX);
}

static bool meets_limits(const struct forecast *forecast, const struct prediction *prediction)
{
	return !prediction->obstacle && !prediction->is_beyond_evidence &&
	       !(prediction->modelled_slowdown > forecast->max_slowdown) &&
	       !(prediction->hit_share < forecast->min_hit_share) &&
	       !(prediction->drive_life_days < forecast->min_life_days) &&
	       !((double)(prediction->fast_bytes + prediction->slow_bytes) <
	         forecast->predictor->working_set_bytes);
}

static struct prediction *keep(struct prediction prediction)
{
	return memcpy(xcalloc(1, sizeof(prediction)), &prediction, sizeof(prediction));
}

static bool find_least_slow(const struct search *search, uint64_t fast_bytes,
                            struct prediction *found)
{
	const uint64_t most = most_slow_bytes(search, fast_bytes);

	for (uint64_t slow = 0; slow < most + search->step_bytes; slow += search->step_bytes) {
		*found = predict(search, fast_bytes, MIN(slow, most));
		if (meets_limits(search->forecast, found))
			return true;
		free(found->obstacle);
	}
	return false;
}

static uint64_t most_fast_bytes(const struct search *search)
{
	const struct capacity_section *options = &search->question->options;

	return MIN(
		MAX(ample_slow_bytes(search, 0), MAX(options->fast_min_bytes, FAST_TIER_BYTES_MIN)),
		options->fast_max_bytes ?: UINT64_MAX);
}

/* Of all sizes of DRAM from `least` up: the cheapest mix or, without prices, the first that does.
 */
static struct prediction *find_mix(const struct search *search, uint64_t least)
{
	const uint64_t most = most_fast_bytes(search), step = search->step_bytes;
	struct prediction best = { 0 }, found;

	for (uint64_t fast = least; least <= most && fast < most + step;
	     fast += step - fast % step) {
		if (find_least_slow(search, MIN(fast, most), &found) &&
		    (!best.fast_bytes || found.price < best.price))
			best = found;
		if (best.fast_bytes && isnan(best.price))
			break;
	}
	return best.fast_bytes ? keep(best) : NULL;
}

static void set_limits(const struct search *search, uint64_t fast_bytes)
{
	const struct capacity_section *options = &search->question->options;
	struct prediction ample = predict(search, fast_bytes, ample_slow_bytes(search, fast_bytes));
	struct forecast *forecast = search->forecast;
	const enum prediction_basis basis = forecast->predictor->basis;

	forecast->max_slowdown = forecast->min_hit_share = forecast->min_life_days = NAN;
	if (basis == BASIS_LOOKUPS)
		forecast->max_slowdown = options->max_slowdown > 0
		                                 ? options->max_slowdown
		                                 : SLOWDOWN_MARGIN * ample.modelled_slowdown;
	if (basis == BASIS_REQUESTS)
		forecast->min_hit_share = options->min_hit_share > 0
		                                  ? options->min_hit_share
		                                  : HITS_MARGIN * ample.hit_share;
	if (!isnan(search->question->endurance_bytes) &&
	    (basis == BASIS_WORKING_SET || !isnan(search->question->lookups_per_s)))
		forecast->min_life_days = options->min_life_ns
		                                  ? (double)options->min_life_ns / NS_A_DAY
		                                  : LIFE_DAYS_DEFAULT;
	free(ample.obstacle);
}

void search_sizes(struct forecast *forecast, const struct capacity_question *question)
{
	const struct capacity_section *options = &question->options;
	const struct search search = {
		forecast, question,
		(uint64_t)exp2(floor(
			log2(fmax((double)forecast->predictor->ample_bytes / STEPS_MIN, MIB))))
	};
	const bool has_prices = options->fast_price > 0;
	uint64_t fast = MIN(MAX(question->fast_bytes, options->fast_min_bytes),
	                    options->fast_max_bytes ?: UINT64_MAX);
	struct prediction found;

	set_limits(&search, fast);
	if (has_prices)
		forecast->recommended =
			find_mix(&search, MAX(options->fast_min_bytes,
		                              MIN(MAX(search.step_bytes, FAST_TIER_BYTES_MIN),
		                                  most_fast_bytes(&search))));
	else if (find_least_slow(&search, fast, &found))
		forecast->recommended = keep(found);
	if (forecast->recommended)
		return;

	if (has_prices)
		fast = most_fast_bytes(&search);
	else
		forecast->with_more_fast = find_mix(&search, fast);
	forecast->closest = keep(predict(&search, fast, most_slow_bytes(&search, fast)));
	forecast->misses_slowdown = forecast->closest->modelled_slowdown > forecast->max_slowdown;
	forecast->misses_hits = forecast->closest->hit_share < forecast->min_hit_share;
	forecast->misses_life = forecast->closest->drive_life_days < forecast->min_life_days;
}
