/*
 * Every row has a count of its uses, which is halved now and then. A row that is read in is on
 * probation. When that ends, it stays only if it has been used more than the coldest of a sample of
 * the others: the admission rule of TinyLFU (Einziger, Friedman and Manes, 2017).
 */
#include "workloads/stores/managed/shard.h"

#include <string.h>

#include "base/alloc.h"
#include "base/random.h"

#define USES_MAX 255
/* Between two halvings there are this many lookups for each row or, if that is fewer, each slot. */
#define AGING_LOOKUPS_A_ROW 4
#define AGING_LOOKUPS_A_SLOT 16
#define EVICTION_SAMPLE 16
#define PROMOTION_SAMPLE 4
/* A promotion is two copies, so it must be clearly worth them. */
#define PROMOTION_LEAD 4
/* Only in every such step, as the known steps must then look their rows up again. */
#define PROMOTION_STEPS 8
#define PREFETCH_ROWS 32
#define STEP_MASK ((1U << STEP_BITS) - 1)

/* Counting through the fast slots and then the slow. */
static uint32_t slot_at(const struct shard *shard, uint64_t i)
{
	return (uint32_t)(i < shard->fast.count ? shard->fast.first + i
	                                        : shard->slow.first + i - shard->fast.count);
}

static uint32_t row_in_slot_at(const struct shard *shard, uint64_t i)
{
	return shard->space->row_in[slot_at(shard, i)];
}

static uint64_t draw_below(struct shard *shard, uint64_t limit)
{
	return random_below(random_at(shard->id, shard->draws++), limit);
}

/* Of the step that is being planned. The offset puts a stamp of 0 in the past. */
static uint64_t stamp_of(const struct shard *shard)
{
	return shard->step + shard->space->layout.ahead + 1;
}

/* Lower goes first, and a clean row before a dirty one. UINT_MAX if it cannot go. */
static unsigned int worth(const struct shard *shard, uint32_t row)
{
	const struct row_entry *entry = row == NOWHERE ? NULL : &shard->space->entries[row];

	if (!entry || entry->slot == NOWHERE ||
	    ((stamp_of(shard) - entry->stamp) & STEP_MASK) <= shard->space->layout.ahead)
		return UINT_MAX;
	return 2U * entry->uses + (entry->record == NOWHERE);
}

static uint32_t coldest_of_sample(struct shard *shard)
{
	uint64_t slots = shard->fast.count + shard->slow.count;
	uint32_t sample[EVICTION_SAMPLE], coldest = NOWHERE;
	unsigned int least = UINT_MAX;

	/* Drawn first, so that their cache misses overlap. */
	for (size_t i = 0; i < EVICTION_SAMPLE; i++)
		__builtin_prefetch(
			&shard->space->entries[sample[i] = row_in_slot_at(
						       shard, draw_below(shard, slots))]);
	for (size_t i = 0;
	     i < EVICTION_SAMPLE || (least == UINT_MAX && i < EVICTION_SAMPLE + slots); i++) {
		uint32_t row = i < EVICTION_SAMPLE
		                       ? sample[i]
		                       : row_in_slot_at(shard, (shard->draws + i) % slots);
		unsigned int value = worth(shard, row);

		coldest = value < least ? row : coldest;
		least = MIN(value, least);
	}
	return coldest;
}

static int write_back(struct shard *shard, uint32_t row, struct error *err)
{
	shard->counts.dirty_evictions++;
	if (shard->log)
		return row_log_append(shard->log, row, shard_locate(shard->space, row), err);
	shard->space->entries[row].record = 0;
	return 0;
}

static int bring_in(struct shard *shard, uint32_t row, struct error *err)
{
	const struct row_space *space = shard->space;
	uint32_t *newcomer = &shard->newcomers[shard->next_newcomer],
		 victim = coldest_of_sample(shard);

	if (victim == NOWHERE)
		return fail_host(err, "a shard of the store cannot hold the rows of the steps that "
		                      "it knows; lower workload.batch");
	if (worth(shard, *newcomer) <= worth(shard, victim))
		victim = *newcomer;
	*newcomer = row;
	shard->next_newcomer = (shard->next_newcomer + 1) % space->layout.newcomers;

	if (space->entries[victim].record == NOWHERE)
		TRY(write_back(shard, victim, err));
	row_space_assign(space, row, space->entries[victim].slot);
	space->entries[victim].slot = NOWHERE;
	if (!shard->log)
		return 0;
	return row_log_fetch(shard->log, row, shard_locate(space, row),
	                     &shard->missing[shard->step % (space->layout.ahead + 1)], err);
}

/* The bar is what the last attempt needed, and spares most rows an attempt. */
static void try_promotion(struct shard *shard, uint32_t row)
{
	const struct row_space *space = shard->space;
	uint32_t rival = NOWHERE, slot = space->entries[row].slot;

	for (size_t i = 0; i < PROMOTION_SAMPLE; i++) {
		uint32_t other = row_in_slot_at(shard, draw_below(shard, shard->fast.count));

		if (!space->entries[other].is_arriving &&
		    (rival == NOWHERE || space->entries[other].uses < space->entries[rival].uses))
			rival = other;
	}
	if (rival == NOWHERE)
		return;
	shard->promotion_bar = 2U * space->entries[rival].uses + PROMOTION_LEAD;
	if (space->entries[row].uses < shard->promotion_bar)
		return;
	memcpy(shard->spare, shard_locate(space, rival), space->layout.row_bytes);
	memcpy(shard_locate(space, rival), shard_locate(space, row), space->layout.row_bytes);
	memcpy(shard_locate(space, row), shard->spare, space->layout.row_bytes);
	row_space_assign(space, row, space->entries[rival].slot);
	row_space_assign(space, rival, slot);
	shard->counts.swaps++;
	shard->moves++;
}

/* A few rows at a time, so that no step pays for all. */
static void age(struct shard *shard, size_t lookups)
{
	uint64_t slots = shard->fast.count + shard->slow.count;
	uint64_t every =
		MAX(MIN(AGING_LOOKUPS_A_SLOT * slots / shard->rows, AGING_LOOKUPS_A_ROW), 1);

	for (shard->lookups_unaged += lookups; shard->lookups_unaged >= every;
	     shard->lookups_unaged -= every) {
		shard->space->entries[shard_row_at(shard, shard->next_aged)].uses >>= 1;
		shard->next_aged = shard->next_aged + 1 < shard->rows ? shard->next_aged + 1 : 0;
	}
	shard->promotion_bar -= shard->promotion_bar > PROMOTION_LEAD;
}

/* With all its rows in the fast tier there is nothing to decide, and none has moved. */
static void want_unmoved(struct shard *shard, struct shard_lookups lookups)
{
	const unsigned int shift =
		(unsigned int)__builtin_ctzll(shard->space->layout.shards * MANAGED_RUN_ROWS);
	const uint32_t first = shard->fast.first;

	for (size_t i = 0; i < lookups.count; i++)
		lookups.slots[i] = first + (lookups.rows[i] >> shift) * MANAGED_RUN_ROWS +
		                   lookups.rows[i] % MANAGED_RUN_ROWS;
	shard->counts.fast_hits += lookups.count;
}

int shard_want(struct shard *shard, uint64_t step, struct shard_lookups lookups, struct error *err)
{
	struct row_entry *entries = shard->space->entries;
	const uint32_t first_slow = shard->slow.first, *rows = lookups.rows;
	const size_t count = lookups.count;
	const bool promotes = step % PROMOTION_STEPS == 0;
	uint64_t fast_hits = 0, stamp;

	shard->counts.lookups += count;
	if (shard->fast.count == shard->rows) {
		want_unmoved(shard, lookups);
		return 0;
	}
	shard->step = step;
	stamp = stamp_of(shard);
	for (size_t i = 0; i < count; i++) {
		struct row_entry entry = entries[rows[i]];

		__builtin_prefetch(&entries[rows[MIN(i + PREFETCH_ROWS, count - 1)]], 1);
		if (entry.uses < USES_MAX)
			entry.uses++;
		entry.stamp = stamp & STEP_MASK;
		entries[rows[i]] = entry;
		if (entry.slot < first_slow) {
			fast_hits++;
		} else if (entry.slot == NOWHERE) {
			shard->counts.misses++;
			TRY(bring_in(shard, rows[i], err));
		} else if (promotes && entry.uses >= shard->promotion_bar && !entry.is_arriving) {
			try_promotion(shard, rows[i]);
		}
		lookups.slots[i] = entries[rows[i]].slot;
	}
	shard->counts.fast_hits += fast_hits;
	age(shard, count);
	return shard->log ? row_log_submit(shard->log, err) : 0;
}

int shard_await(struct shard *shard, uint64_t step, struct error *err)
{
	return shard->log ? row_log_await(shard->log,
	                                  &shard->missing[step % (shard->space->layout.ahead + 1)],
	                                  err)
	                  : 0;
}

int shard_open(struct shard *shard, const struct row_space *space, size_t id, const char *folder,
               struct error *err)
{
	const struct managed_layout *layout = &space->layout;
	uint64_t round = layout->shards * MANAGED_RUN_ROWS, rest = layout->rows % round;

	*shard = (struct shard){ space,
		                 .id = id,
		                 .promotion_bar = PROMOTION_LEAD,
		                 .rows = layout->rows / round * MANAGED_RUN_ROWS +
		                         MIN(rest - MIN(rest, id * MANAGED_RUN_ROWS),
		                             MANAGED_RUN_ROWS),
		                 .missing = xcalloc(layout->ahead + 1, sizeof(*shard->missing)),
		                 .spare = xcalloc(1, layout->row_bytes) };
	shard->fast = (struct slot_range){ (uint32_t)(id * layout->fast_slots),
		                           (uint32_t)MIN(layout->fast_slots, shard->rows) };
	shard->slow = (struct slot_range){
		(uint32_t)(layout->shards * layout->fast_slots + id * layout->slow_slots),
		(uint32_t)MIN(layout->slow_slots, shard->rows - shard->fast.count)
	};
	TRY(alloc_array(&shard->newcomers, layout->newcomers,
	                "the rows on probation (workload.batch)", err));
	for (size_t i = 0; i < layout->newcomers; i++)
		shard->newcomers[i] = NOWHERE;
	return layout->segments ? row_log_open(&shard->log, layout, space->entries, folder, err)
	                        : 0;
}

int shard_scan(struct shard *shard, row_visitor *visit, void *context, struct error *err)
{
	if (shard->log)
		TRY(row_log_scan(shard->log, visit, context, err));
	for (uint64_t i = 0; i < shard->fast.count + shard->slow.count; i++)
		visit(context, row_in_slot_at(shard, i),
		      shard_locate(shard->space, row_in_slot_at(shard, i)));
	return 0;
}

void shard_close(struct shard *shard)
{
	row_log_close(shard->log);
	free(shard->missing);
	free(shard->newcomers);
	free(shard->spare);
}
