#include "base/random.h"
#include "ci/unit/support.h"
#include "mechanisms/throttle.h"
#include "mechanisms/tmo.h"
#include "run/progress.h"
#include "run/trial/quiet.h"
#include "run/trial/sampler.h"
#include "run/trial/settle.h"

/* Pages a lookup in interval i are floor + start * exp(-i / decay). Returns when it settled, or 0.
 */
static size_t settles_at(double floor, double start, double decay, bool refills,
                         struct traffic *traffic)
{
	struct traffic_point point = { 0 };

	*traffic = (struct traffic){ 0 };
	for (size_t i = 0; i < 2000; i++) {
		double rate = (floor + start * exp(-(double)i / decay)) *
		              (0.99 + 0.02 * random_unit(random_at(1, i)));

		traffic_add(traffic, point);
		if (settle_reached(traffic))
			return i;
		point.steps += 100;
		point.seconds += 0.1;
		point.lookups += 1e6;
		*(refills ? &point.refilled_pages : &point.migrated_pages) += 1e6 * rate;
	}
	return 0;
}

TEST(warmup_waits_for_the_steady_state)
{
	struct traffic traffic;

	assert_int_equal(settles_at(0, 0, 1, true, &traffic), 4);
	assert_int_equal(settles_at(0.05, 0, 1, true, &traffic), 12);
	/* Rare for each lookup, but 500 pages a second. */
	assert_int_equal(settles_at(5e-5, 0, 1, true, &traffic), 12);
	/* By then less than 3% of the excess is left. */
	assert_in_range(settles_at(0.05, 0.2, 10, true, &traffic), 45, 90);
	assert_in_range(settles_at(0, 0.2, 10, false, &traffic), 76, 200);
}

TEST(warmup_outlasts_a_drift_too_slow_to_see)
{
	struct traffic traffic = { 0 };
	int i = 0;

	for (; !settle_reached(&traffic); i++)
		traffic_add(&traffic, (struct traffic_point){ i, i * 1e5, i * 1e4, 0, i, 5e5 });
	assert_int_equal(i, 101);
}

TEST(a_window_that_drifts_is_noticed)
{
	struct traffic steady = { 0 }, falling = { 0 };

	for (int i = 0; i < 5000; i++) {
		traffic_add(&steady,
		            (struct traffic_point){ i, i * 1e3, i * 50.0, floor(i / 900.0) * 1e5 });
		traffic_add(&falling, (struct traffic_point){ i, i * 1e3, 2000 * sqrt(i), 0 });
	}
	assert_in_range(steady.count, TRAFFIC_POINTS / 2, TRAFFIC_POINTS);
	assert_false(settle_drifted(&steady));
	assert_true(settle_drifted(&falling));
	assert_false(settle_reached(&falling));
}

TEST(eta_uses_the_finished_trials)
{
	assert_true(isnan(progress_eta_ns(&(struct progress){ .trial_count = 3 }, 10, NAN)));
	assert_near(progress_eta_ns(&(struct progress){ .trial_count = 3 }, 10, 30), 30 + 2 * 40,
	            0);
	assert_near(
		progress_eta_ns(
			&(struct progress){ .trial_count = 5, .finished = 2, .finished_ns = 200 },
			10, NAN),
		90 + 200, 0);
}

TEST(samples_thin_evenly)
{
	auto_trial struct trial trial = { 0 };
	auto_free char *lines = NULL;
	struct sampler sampler = { 0 };
	uint64_t expected = 0;

	for (json_int_t i = 0; i < 5000; i++) {
		auto_json json_t *sample = json_pack("[I]", i);

		sampler_keep(&sampler, sample);
	}
	lines = sampler_detach(&sampler, &trial);
	for_each_line(line, lines) {
		assert_int_equal(strtoull(line + 1, NULL, 10), expected);
		expected += 16;
	}
	assert_int_equal(expected, 5008);
}

TEST(tmo_follows_its_published_law)
{
	const struct tmo_options published = { true, 0, 0.0005, 0.001 };

	assert_int_equal(tmo_reclaim_bytes(&published, 2e9, 0), 1000000);
	assert_near((double)tmo_reclaim_bytes(&published, 2e9, 0.00075), 250000, 1);
	assert_int_equal(tmo_reclaim_bytes(&published, 2e9, 0.001), 0);
	assert_int_equal(tmo_reclaim_bytes(&published, 2e9, 0.9), 0);
	assert_int_equal(tmo_reclaim_bytes(&published, 2e9, NAN), 0);
}

/* Below a working set of 1 GB, each megabyte taken adds a ten-thousandth of pressure. */
TEST(tmo_converges_on_its_pressure_from_below)
{
	const struct tmo_options options = { true, 0, 0.0005, 0.001 };
	double usage = 2e9, pressure = 0;

	for (int i = 0; i < 3000; i++) {
		usage -= (double)tmo_reclaim_bytes(&options, usage, pressure);
		pressure = fmax(1e9 - usage, 0) * 1e-10;
		assert_true(pressure <= options.pressure);
	}
	assert_near(pressure, options.pressure, 1e-6);
}

/* A drive whose queue and rate follow the loop's speed, all in every `burst`-th tick. */
static double mean_pause(struct throttle *throttle, const struct throttle_options *options,
                         double full_queue, double full_rate, int burst)
{
	double sum = 0;

	for (int tick = 0; tick < 600; tick++) {
		double load = tick % burst ? 0 : burst * (1 - throttle->pause_share);

		*throttle =
			throttle_next(*throttle, options, load * full_queue, load * full_rate, 0.1);
		assert_true(throttle->pause_share >= 0 &&
		            throttle->pause_share <= options->pause_max);
		sum += tick >= 300 ? throttle->pause_share : 0;
	}
	return sum / 300;
}

TEST(the_throttle_gives_up_just_enough_and_lets_go)
{
	const struct throttle_options options = { true, 4, 0.8, 1000 };
	struct throttle throttle = { 0 };

	assert_near(mean_pause(&throttle, &options, 3.9, 900, 1), 0, 0);
	assert_near(mean_pause(&throttle, &options, 8, 900, 1), 0.5, 0.001);
	assert_near(mean_pause(&throttle, &options, 1, 4000, 1), 0.75, 0.001);
	assert_near(mean_pause(&throttle, &options, 8, 0, 10), 0.5, 0.05);
	assert_near(mean_pause(&throttle, &options, 1e9, 0, 1), 0.8, 1e-9);
	assert_near(mean_pause(&throttle, &options, 0, 0, 1), 0, 0.001);
}

#define WAITS 8

static size_t waits_for(const double pages[static WAITS])
{
	struct backlog backlog = { 0 };
	size_t waits = 0;

	while (waits < WAITS && quiet_is_worth_awaiting(&backlog, pages[waits]))
		waits++;
	return waits;
}

TEST(a_backlog_is_awaited_through_a_stall_but_not_for_ever)
{
	assert_int_equal(waits_for((double[WAITS]){ 9000, 11000, 7000, 7000, 3000, 0 }), 5);
	assert_int_equal(waits_for((double[WAITS]){ 50, 50, 60, 40, 70, 70, 70, 0 }), 5);
	assert_int_equal(waits_for((double[WAITS]){ 0 }), 0);
	assert_int_equal(waits_for((double[WAITS]){ NAN }), 0);
}

RUN_TESTS(cmocka_unit_test(a_backlog_is_awaited_through_a_stall_but_not_for_ever),
          cmocka_unit_test(tmo_follows_its_published_law),
          cmocka_unit_test(tmo_converges_on_its_pressure_from_below),
          cmocka_unit_test(the_throttle_gives_up_just_enough_and_lets_go),
          cmocka_unit_test(warmup_waits_for_the_steady_state),
          cmocka_unit_test(warmup_outlasts_a_drift_too_slow_to_see),
          cmocka_unit_test(a_window_that_drifts_is_noticed),
          cmocka_unit_test(eta_uses_the_finished_trials), cmocka_unit_test(samples_thin_evenly))
