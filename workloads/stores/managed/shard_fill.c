#include "workloads/stores/managed/shard_fill.h"

#include "base/random.h"

#define DECAY_ITERATIONS 50

/* Whether item `i` is among `chosen` that are spread evenly over `all`. */
static bool is_chosen(uint64_t i, uint64_t chosen, uint64_t all)
{
	return (i + 1) * chosen / all > i * chosen / all;
}

/* Each tier starts with an even share of every table, which favours no layout of the hot rows. */
static void fill_slots(struct shard *shard, const struct shard_start *start)
{
	const struct row_index *index = &shard->index;
	uint32_t slots = shard->fast.count + shard->slow.count, fast = 0, slow = 0;

	for (uint32_t row = 0; row < index->rows; row++) {
		bool is_fast;

		index->entries[row] = (struct row_entry){ NOWHERE };
		if (!is_chosen(row, slots, index->rows))
			continue;
		is_fast = start->starts_slow ? !start->starts_slow(start->context,
		                                                   index_item(&shard->index, row))
		                             : is_chosen(fast + slow, shard->fast.count, slots);
		is_fast = slow == shard->slow.count || (is_fast && fast < shard->fast.count);
		index_admit(index, row,
		            is_fast ? shard->fast.first + fast++ : shard->slow.first + slow++, 0);
		start->make(start->context, index_item(&shard->index, row),
		            shard_locate(shard, row));
	}
}

/* A row in memory came there for a lookup, so it is dirty as often as a lookup changes its row. */
static bool needs_record(const struct shard *shard, const struct shard_start *start, uint32_t row)
{
	return !shard->index.entries[row].is_in_memory ||
	       random_unit(random_at(0, index_item(&shard->index, row))) >= start->update_ratio;
}

/*
 * Records die at an even rate, so a segment of age a, from 0 for the newest to 1 for the oldest,
 * is still exp(-decay * a) live. This finds the decay at which the whole log is `live_share` live.
 */
static double decay_for(double live_share)
{
	double decay = 1 / live_share;

	for (int i = 0; i < DECAY_ITERATIONS; i++)
		decay = -expm1(-decay) / live_share;
	return decay;
}

/* How many live records the oldest `oldest` of all the segments hold. */
static uint64_t live_in_oldest(uint64_t oldest, uint64_t segments, uint64_t live, double decay)
{
	double age = 1 - (double)oldest / (double)segments;

	return (uint64_t)round((double)live * (exp(-decay * age) - exp(-decay)) / -expm1(-decay));
}

/* The rows go in a shuffled order, so that a row's number says nothing of its record's age. */
static int fill_log(struct shard *shard, const struct shard_start *start, struct error *err)
{
	const struct row_space *space = shard->space;
	const struct permutation order = permutation_make(shard->index.rows, shard->index.shard);
	const uint64_t segments = space->layout.segments - ROW_LOG_FREE_SEGMENTS_MIN - 1;
	uint64_t live = 0, written = 0, due = 0, ended = 0;
	double decay;

	for (uint64_t i = 0; i < shard->index.rows; i++)
		live += needs_record(shard, start, (uint32_t)i);
	if (!live)
		return 0;
	decay = decay_for((double)live / (double)(segments * managed_segment_rows(&space->layout)));

	for (uint64_t i = 0; i < shard->index.rows; i++) {
		uint32_t row = (uint32_t)permutation_at(&order, i);
		bool has_slot = shard->index.entries[row].is_in_memory;

		if (!needs_record(shard, start, row))
			continue;
		while (start->update_ratio > 0 && written >= due) {
			TRY(row_log_pad_to(shard->log, ended, err));
			due = live_in_oldest(++ended, segments, live, decay);
		}
		if (!has_slot)
			start->make(start->context, index_item(&shard->index, row), shard->spare);
		TRY(row_log_append(shard->log, row,
		                   has_slot ? shard_locate(shard, row) : shard->spare, err));
		written++;
	}
	return row_log_await(shard->log, NULL, err);
}

int shard_fill(struct shard *shard, const struct shard_start *start, struct error *err)
{
	fill_slots(shard, start);
	return shard->log ? fill_log(shard, start, err) : 0;
}
