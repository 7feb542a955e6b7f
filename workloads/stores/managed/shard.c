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
#define PREFETCH_ROWS 32

/* Counting through the fast slots and then the slow. */
static uint32_t slot_at(const struct shard *shard, uint64_t i)
{
	return (uint32_t)(i < shard->fast.count ? shard->fast.first + i
	                                        : shard->slow.first + i - shard->fast.count);
}

static uint32_t row_in_slot_at(const struct shard *shard, uint64_t i)
{
	return shard->index.slots[slot_at(shard, i)].row;
}

static uint64_t draw_below(struct shard *shard, uint64_t limit)
{
	return random_below(random_at(shard->index.shard, shard->draws++), limit);
}

/* Of the step that is being planned. The offset puts a stamp of 0 in the past. */
static uint64_t stamp_of(const struct shard *shard)
{
	return shard->step + shard->space->layout.ahead + 1;
}

/* Lower goes first, and a clean row before a dirty one. UINT_MAX if it cannot go. */
static unsigned int worth(const struct shard *shard, uint32_t row)
{
	const struct row_entry *entry = row == NOWHERE ? NULL : &shard->index.entries[row];

	if (!entry || !entry->is_in_memory ||
	    ((stamp_of(shard) - entry->mark) & MARK_MASK) <= shard->space->layout.ahead)
		return UINT_MAX;
	return 2U * entry->uses + (shard->index.slots[entry->place].record == NOWHERE);
}

static uint32_t coldest_of_sample(struct shard *shard)
{
	uint64_t slots = shard->fast.count + shard->slow.count;
	uint32_t sample[EVICTION_SAMPLE], coldest = NOWHERE;
	unsigned int least = UINT_MAX;

	/* Drawn first, so that their cache misses overlap. */
	for (size_t i = 0; i < EVICTION_SAMPLE; i++)
		__builtin_prefetch(&shard->index.entries[sample[i] = row_in_slot_at(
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
		return row_log_append(shard->log, row, shard_locate(shard, row), err);
	*index_record(&shard->index, row) = 0;
	return 0;
}

static int bring_in(struct shard *shard, uint32_t row, struct error *err)
{
	const struct row_space *space = shard->space;
	uint32_t *newcomer = &shard->newcomers[shard->next_newcomer],
		 victim = coldest_of_sample(shard);

	if (victim == NOWHERE)
		return fail_host(err, "a shard of the store cannot hold the rows of the steps that "
		                      "it reads ahead; lower workload.batch");
	if (worth(shard, *newcomer) <= worth(shard, victim))
		victim = *newcomer;
	*newcomer = row;
	shard->next_newcomer = (shard->next_newcomer + 1) % space->layout.newcomers;

	if (*index_record(&shard->index, victim) == NOWHERE)
		TRY(write_back(shard, victim, err));
	index_admit(&shard->index, row, index_evict(&shard->index, victim), stamp_of(shard));
	if (!shard->log)
		return 0;
	return row_log_fetch(shard->log, row, shard_locate(shard, row),
	                     &shard->missing[shard->step % (space->layout.ahead + 1)], err);
}

/* The bar is what the last attempt needed, and spares most rows an attempt. */
static void try_promotion(struct shard *shard, uint32_t row)
{
	const struct row_space *space = shard->space;
	uint32_t rival = NOWHERE;

	for (size_t i = 0; i < PROMOTION_SAMPLE; i++) {
		uint32_t other = row_in_slot_at(shard, draw_below(shard, shard->fast.count));

		if (!shard->index.entries[other].is_arriving &&
		    (rival == NOWHERE ||
		     shard->index.entries[other].uses < shard->index.entries[rival].uses))
			rival = other;
	}
	if (rival == NOWHERE)
		return;
	shard->promotion_bar = 2U * shard->index.entries[rival].uses + PROMOTION_LEAD;
	if (shard->index.entries[row].uses < shard->promotion_bar)
		return;
	memcpy(shard->spare, shard_locate(shard, rival), space->layout.row_bytes);
	memcpy(shard_locate(shard, rival), shard_locate(shard, row), space->layout.row_bytes);
	memcpy(shard_locate(shard, row), shard->spare, space->layout.row_bytes);
	index_swap(&shard->index, row, rival);
	shard->counts.swaps++;
	shard->moves++;
}

/* A few rows at a time, so that no step pays for all. */
static void age(struct shard *shard)
{
	uint64_t slots = shard->fast.count + shard->slow.count;
	uint64_t every =
		MAX(MIN(AGING_LOOKUPS_A_SLOT * slots / shard->index.rows, AGING_LOOKUPS_A_ROW), 1);

	for (; shard->lookups_unaged >= every; shard->lookups_unaged -= every) {
		shard->index.entries[shard->next_aged].uses >>= 1;
		shard->next_aged =
			shard->next_aged + 1 < shard->index.rows ? shard->next_aged + 1 : 0;
	}
	shard->promotion_bar -= shard->promotion_bar > PROMOTION_LEAD;
}

int shard_want(struct shard *shard, uint64_t step, struct shard_lookups lookups, struct error *err)
{
	struct row_entry *entries = shard->index.entries;
	const uint32_t first_slow = shard->slow.first, *rows = lookups.rows;
	const size_t count = lookups.count;
	const bool promotes = shard->slow.count && step % SHARD_PROMOTION_STEPS == 0;
	uint64_t fast_hits = 0, stamp;

	shard->step = step;
	stamp = stamp_of(shard);
	for (size_t i = 0; i < count; i++) {
		struct row_entry entry = entries[rows[i]];

		__builtin_prefetch(&entries[rows[MIN(i + PREFETCH_ROWS, count - 1)]], 1);
		if (entry.uses < USES_MAX)
			entry.uses++;
		if (entry.is_in_memory)
			entry.mark = stamp & MARK_MASK;
		entries[rows[i]] = entry;
		if (!entry.is_in_memory) {
			shard->counts.misses++;
			TRY(bring_in(shard, rows[i], err));
		} else if (entry.place < first_slow) {
			fast_hits++;
		} else if (promotes && entry.uses >= shard->promotion_bar && !entry.is_arriving) {
			try_promotion(shard, rows[i]);
		}
		lookups.slots[i] = entries[rows[i]].place;
	}
	shard->counts.lookups += count;
	shard->counts.fast_hits += fast_hits;
	shard->lookups_unaged += count;
	return 0;
}

int shard_end_wants(struct shard *shard, struct error *err)
{
	age(shard);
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

	*shard = (struct shard){
		space, .promotion_bar = PROMOTION_LEAD,
		.index = { space->entries + id * managed_shard_rows(layout), space->slot_states,
		           layout->rows / round * MANAGED_RUN_ROWS +
		                   MIN(rest - MIN(rest, id * MANAGED_RUN_ROWS), MANAGED_RUN_ROWS),
		           id, layout->shards },
		.missing = xcalloc(layout->ahead + 1, sizeof(*shard->missing)),
		.spare = xcalloc(1, layout->row_bytes)
	};
	shard->fast = (struct slot_range){ (uint32_t)(id * layout->fast_slots),
		                           (uint32_t)MIN(layout->fast_slots, shard->index.rows) };
	shard->slow = (struct slot_range){
		(uint32_t)(layout->shards * layout->fast_slots + id * layout->slow_slots),
		(uint32_t)MIN(layout->slow_slots, shard->index.rows - shard->fast.count)
	};
	TRY(alloc_array(&shard->newcomers, layout->newcomers,
	                "the rows on probation (workload.batch)", err));
	for (size_t i = 0; i < layout->newcomers; i++)
		shard->newcomers[i] = NOWHERE;
	return layout->segments ? row_log_open(&shard->log, layout, &shard->index, folder, err) : 0;
}

int shard_scan(struct shard *shard, row_visitor *visit, void *context, struct error *err)
{
	if (shard->log)
		TRY(row_log_scan(shard->log, visit, context, err));
	for (uint64_t i = 0; i < shard->fast.count + shard->slow.count; i++)
		visit(context, index_item(&shard->index, row_in_slot_at(shard, i)),
		      shard_locate(shard, row_in_slot_at(shard, i)));
	return 0;
}

void shard_close(struct shard *shard)
{
	row_log_close(shard->log);
	free(shard->missing);
	free(shard->newcomers);
	free(shard->spare);
}
