/* The floor against a search of every choice that a cache could make. */
#include "base/random.h"
#include "ci/unit/support.h"
#include "workloads/floor/floor.h"

#define ITEMS 5
#define SETS (1U << ITEMS)
#define EPOCHS_MAX 14
#define NEVER 1000

struct epoch {
	unsigned int used, written; /* sets of items */
};

/* A state is what memory holds at a border, and which of those are dirty. */
typedef unsigned int costs[SETS][SETS];

static unsigned int size_of(unsigned int set)
{
	return (unsigned int)__builtin_popcount(set);
}

static void advance(costs now, struct epoch epoch, unsigned int size, bool counts_writes)
{
	costs next;

	memset(next, 0x7f, sizeof(next));
	for (unsigned int held = 0; held < SETS; held++)
		for (unsigned int dirty = 0; dirty < SETS; dirty++)
			for (unsigned int kept = 0; now[held][dirty] < NEVER && kept < SETS;
			     kept++) {
				unsigned int changed = dirty | epoch.written,
					     *best = &next[kept][changed & kept];
				unsigned int cost =
					size_of(counts_writes ? changed & ~kept
				                              : (epoch.used | kept) & ~held);

				if (size_of(kept) <= size)
					*best = MIN(*best, now[held][dirty] + cost);
			}
	memcpy(now, next, sizeof(next));
}

static unsigned int search(const struct epoch *epochs, size_t count, unsigned int size,
                           bool counts_writes)
{
	unsigned int least = NEVER;
	costs now;

	memset(now, 0x7f, sizeof(now));
	for (unsigned int held = 0; held < SETS; held++)
		now[held][0] = size_of(held) <= size ? 0 : NEVER;
	for (size_t i = 0; i < count; i++)
		advance(now, epochs[i], size, counts_writes);
	for (unsigned int state = 0; state < SETS * SETS; state++)
		least = MIN(least, now[state / SETS][state % SETS]);
	return least;
}

TEST(it_equals_brute_force)
{
	static const uint64_t sizes[] = { 2, 0, 1, 3, 4, 5 };
	uint64_t total = 0;

	for (uint64_t seed = 0; seed < 300; seed++) {
		uint64_t draws = 0, count = 1 + seed % EPOCHS_MAX, uses = 1 + seed % 3;
		struct epoch epochs[EPOCHS_MAX] = { 0 };
		CLEANUP(floor_free) struct floor floor;
		struct error err;

		assert_ok(floor_init(&floor, ITEMS, count, sizes, ARRAY_SIZE(sizes), &err));
		for (size_t i = 0; i < count * uses; i++) {
			uint64_t item = random_below(random_at(seed, draws++), ITEMS);
			bool writes = random_at(seed, draws++) % 2;

			epochs[i / uses].used |= 1U << item;
			epochs[i / uses].written |= (unsigned int)writes << item;
			floor_add(&floor, i / uses, &(uint64_t){ 2 * item + writes }, 1);
		}
		floor_finish(&floor);
		for (size_t s = 0; s < ARRAY_SIZE(sizes); s++) {
			assert_int_equal(floor.reads.lost[s],
			                 search(epochs, count, (unsigned int)sizes[s], false));
			assert_int_equal(floor.writes.lost[s],
			                 search(epochs, count, (unsigned int)sizes[s], true));
		}
		total += floor.writes.lost[0];
	}
	assert_true(total > 100);
}

RUN_TESTS(cmocka_unit_test(it_equals_brute_force))
