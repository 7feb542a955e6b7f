#include "base/random.h"
#include "ci/unit/support.h"
#include "workloads/stores/accelerator/row_cache.h"
#include "workloads/stores/hinted/hint_plan.h"
#include "workloads/stores/segmented/extents.h"

#define ROWS 2000
#define FLOATS 3
#define STEP_LOOKUPS 60

struct host {
	float rows[ROWS][FLOATS];
	uint64_t reads, writes;
};

static void *on_host(void *context, uint64_t row, bool to_write)
{
	struct host *host = context;

	++*(to_write ? &host->writes : &host->reads);
	return host->rows[row];
}

/* Returns how many lookups found their set full. */
static uint64_t check_cache_against_an_array(uint64_t bytes, uint64_t seed)
{
	auto_free struct host *host = xcalloc(1, sizeof(*host)),
			      *plain = xcalloc(1, sizeof(*plain));
	auto_free void *memory = xcalloc(1, bytes);
	struct cache_traffic total = { 0 };
	struct row_cache cache;

	row_cache_init(&cache, memory, bytes, FLOATS * sizeof(float),
	               (struct row_backing){ on_host, host });
	for (uint64_t step = 0; step < 300; step++) {
		uint64_t rows[STEP_LOOKUPS], missing[STEP_LOOKUPS];
		struct cache_traffic traffic;

		for (size_t i = 0; i < STEP_LOOKUPS; i++)
			missing[i] = rows[i] = random_below(
				random_at(seed, step * STEP_LOOKUPS + i), i % 2 ? ROWS : 50);
		traffic = row_cache_admit(&cache, step, missing,
		                          row_cache_keep(&cache, step, missing, STEP_LOOKUPS));
		total = (struct cache_traffic){ total.fills + traffic.fills,
			                        total.bypasses + traffic.bypasses,
			                        total.writebacks + traffic.writebacks };
		for (size_t i = 0; i < STEP_LOOKUPS; i++) {
			float *row = row_cache_find(&cache, rows[i]) ?: host->rows[rows[i]];

			assert_memory_equal(row, plain->rows[rows[i]], sizeof(plain->rows[0]));
			if (i % 3)
				continue;
			assert_int_equal(row_cache_mark_dirty(&cache, row),
			                 row != host->rows[rows[i]]);
			plain->rows[rows[i]][step % FLOATS] = row[step % FLOATS] =
				(float)(step + i);
		}
	}
	assert_int_equal(total.fills, host->reads);
	assert_int_equal(total.writebacks, host->writes);
	assert_in_range(total.writebacks, 0, total.fills / 2);
	for (uint64_t set = 0; set < cache.set_count; set++)
		row_cache_flush(&cache, set);
	assert_memory_equal(host->rows, plain->rows, sizeof(plain->rows));
	return total.bypasses;
}

TEST(a_cache_of_any_size_holds_what_an_array_does)
{
	for (uint64_t seed = 1; seed <= 5; seed++) {
		assert_true(check_cache_against_an_array(
				    WORKLOAD_CACHE_WAYS *
					    (FLOATS * sizeof(float) + WORKLOAD_CACHE_TAG_BYTES),
				    seed) > 0);
		assert_int_equal(check_cache_against_an_array(20000, seed), 0);
		assert_int_equal(check_cache_against_an_array(400000, seed), 0);
	}
}

TEST(the_least_recently_used_row_goes)
{
	auto_free struct host *host = xcalloc(1, sizeof(*host));
	uint64_t memory[70];
	struct row_cache cache;

	row_cache_init(&cache, memory, sizeof(memory), FLOATS * sizeof(float),
	               (struct row_backing){ on_host, host });
	assert_int_equal(cache.set_count, 1);
	for (uint64_t step = 0; step <= WORKLOAD_CACHE_WAYS; step++) {
		uint64_t rows[] = { step, 0 };

		row_cache_admit(&cache, step, rows, row_cache_keep(&cache, step, rows, 2));
	}
	for (uint64_t row = 0; row <= WORKLOAD_CACHE_WAYS; row++)
		assert_int_equal(!row_cache_find(&cache, row), row == 1);
	assert_int_equal(host->writes, 0);
}

TEST(the_segment_goes_to_the_coldest_tables)
{
	struct table_heat heats[] = { { { 0, 1000 }, 5 },
		                      { { 1000, 2550 }, 1 },
		                      { { 2550, 4000 }, 1 },
		                      { { 4000, 5000 }, 9 },
		                      { { 5000, 9000 }, 2 } };
	size_t count;
	auto_free struct extent *extents =
		extents_allocate(heats, ARRAY_SIZE(heats), 4050, 100, &count);

	assert_int_equal(count, 2);
	assert_memory_equal(extents, ((struct extent[]){ { 1000, 4000 }, { 8000, 9000 } }),
	                    2 * sizeof(*extents));
	for (uint64_t start = 0; start < 9500; start += 10)
		assert_int_equal(
			extents_overlap(extents, count, (struct extent){ start, start + 30 }),
			(start > 970 && start < 4000) || (start > 7970 && start < 9000));
}

TEST(extents_never_exceed_the_store_or_the_limit)
{
	for (uint64_t seed = 0; seed < 30; seed++) {
		size_t tables = seed ? 1 + seed : 5 * EXTENTS_MAX, count;
		auto_free struct table_heat *heats = xcalloc(tables, sizeof(*heats));
		auto_free struct extent *extents = NULL;
		uint64_t end = 0, bytes, taken = 0;

		for (size_t t = 0; t < tables; t++) {
			heats[t] = (struct table_heat){
				{ end, end + 1 + random_below(random_at(seed, t), 90000) },
				random_unit(random_at(~seed, t))
			};
			end = heats[t].table.end;
		}
		bytes = seed ? random_below(random_mix(seed), 2 * end) : end / 2;
		extents = extents_allocate(heats, tables, bytes, 4096, &count);
		for (size_t i = 0; i < count; i++) {
			assert_true(extents[i].start < extents[i].end &&
			            extents[i].end <= (i + 1 < count ? extents[i + 1].start : end));
			assert_int_equal((extents[i].start | extents[i].end) % 4096, 0);
			taken += extents[i].end - extents[i].start;
		}
		assert_true(taken <= bytes && count <= EXTENTS_MAX);
		assert_true(!seed || taken + 2 * 4096 * tables >= MIN(bytes, end));
	}
}

static struct hint_pace pace_after(struct hint_pace pace, uint64_t period_ns, int steps)
{
	while (steps--)
		pace = hint_pace_next(pace, period_ns, 50 * NS_PER_MS);
	return pace;
}

TEST(the_lead_converges_on_the_time_asked_for_and_is_bounded)
{
	struct hint_pace pace = pace_after((struct hint_pace){ 0 }, 4 * NS_PER_MS, 1);

	assert_int_equal(pace.lead, 13);
	assert_in_range(pace_after(pace, 30 * NS_PER_S, 1).lead, 9, 13);
	assert_int_equal(pace_after(pace, 700000, 200).lead, 72);
	assert_int_equal(pace_after(pace, 20 * NS_PER_MS, 200).lead, 3);
	assert_int_equal(pace_after(pace, UINT64_MAX, 500).lead, 1);
	assert_int_equal(pace_after(pace, 0, 500).lead, HINT_LEAD_MAX);
}

TEST(a_hinter_that_fell_behind_skips_to_the_furthest_step_in_sight)
{
	assert_int_equal(hint_catch_up(11, 1, 10, 5), 11);
	assert_int_equal(hint_catch_up(10, 1, 10, 5), 15);
	assert_int_equal(hint_catch_up(2, 4, 10, 5), 14);
	assert_int_equal(hint_catch_up(2, 8, 10, 1), 18);
	assert_int_equal(hint_run_length((uint64_t[]){ 4, 5, 6, 8 }, 4), 3);
	assert_int_equal(hint_run_length((uint64_t[]){ 4, 5, 6 }, 2), 2);
}

RUN_TESTS(cmocka_unit_test(a_cache_of_any_size_holds_what_an_array_does),
          cmocka_unit_test(the_least_recently_used_row_goes),
          cmocka_unit_test(the_segment_goes_to_the_coldest_tables),
          cmocka_unit_test(extents_never_exceed_the_store_or_the_limit),
          cmocka_unit_test(the_lead_converges_on_the_time_asked_for_and_is_bounded),
          cmocka_unit_test(a_hinter_that_fell_behind_skips_to_the_furthest_step_in_sight))
