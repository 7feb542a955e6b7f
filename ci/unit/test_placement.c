/* What placement makes of a series of looks. */
#include "support.h"
#include "workloads/placement/course.h"
#include "workloads/placement/round_trips.h"

/* Each letter is one look: fast, slow, pool, on the drive, or unknown. */
static int count_trips(const char *looks)
{
	static const char letters[] = "fspd?";
	struct watched_item item = { PLACE_UNKNOWN, PLACE_UNKNOWN };
	int trips = 0;

	for (; *looks; looks++)
		trips += watched_item_returns(&item,
		                              (enum place)(strchr(letters, *looks) - letters));
	return trips;
}

TEST(a_trip_is_there_and_back_between_memory_tiers)
{
	assert_int_equal(count_trips("ffss"), 0);
	assert_int_equal(count_trips("fsp"), 0);
	assert_int_equal(count_trips("fsf"), 1);
	assert_int_equal(count_trips("?sf?fs"), 1);
	assert_int_equal(count_trips("fsfs"), 1);
	assert_int_equal(count_trips("fsfsf"), 2);
	assert_int_equal(count_trips("fdfdf"), 0);
	assert_int_equal(count_trips("fsdf"), 0);
}

TEST(a_long_course_keeps_even_slices_and_every_lookup)
{
	auto_free struct course *course = xcalloc(1, sizeof(*course));
	auto_free struct share_slice *slices = NULL;
	size_t count = 0;
	uint64_t samples = 0;

	/* Ten lookups a millisecond, of which the fast tier serves one in the first half, and then
	 * all. */
	for (uint64_t ms = 0, fast = 0; ms <= 100000; fast += ms++ < 50000 ? 1 : 10)
		course_offer(course,
		             (struct course_point){ 7 + ms * 1000000, ms, ms, 10 * ms, fast });
	course_slices(course, &slices, &count);
	assert_in_range(count, COURSE_POINTS_MAX / 2, COURSE_POINTS_MAX);
	for_each(slice, slices, count) {
		assert_int_equal(slice->samples, slices->samples);
		samples += slice->samples;
	}
	assert_int_equal(samples, course_steps(course));
	assert_int_equal(slices[count - 1].end_ns, samples * 1000000);
	assert_near(slices[0].fast_share, 0.1, 1e-9);
	assert_near(slices[count - 1].fast_share, 1, 1e-9);
}

RUN_TESTS(cmocka_unit_test(a_trip_is_there_and_back_between_memory_tiers),
          cmocka_unit_test(a_long_course_keeps_even_slices_and_every_lookup))
