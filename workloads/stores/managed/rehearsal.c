#include "workloads/stores/managed/rehearsal.h"

#include "base/alloc.h"
#include "workloads/stores/managed/shard.h"

#define PURPOSE "rehearsing the managed store (capacity.exact)"

struct stage {
	struct row_space space;
	struct shard shard;
	uint32_t *rows, *slots; /* of one step */
};

static void stage_free(struct stage *stage)
{
	shard_close(&stage->shard);
	free(stage->space.slot_states);
	free(stage->space.entries);
	free(stage->rows);
	free(stage->slots);
}

/* It starts with the first rows in memory, all clean. */
static int stage_open(struct stage *stage, const struct rehearsal *rehearsal, uint64_t step_lookups,
                      struct error *err)
{
	struct row_space *space = &stage->space;

	space->layout =
		(struct managed_layout){ rehearsal->rows, .ahead = rehearsal->ahead, .shards = 1,
		                         .fast_slots = rehearsal->slots,
		                         .newcomers = (rehearsal->ahead + 2) * step_lookups };
	TRY(alloc_array(&space->slot_states, rehearsal->slots, PURPOSE, err));
	TRY(alloc_array(&space->entries, rehearsal->rows, PURPOSE, err));
	TRY(alloc_array(&stage->rows, step_lookups, PURPOSE, err));
	TRY(alloc_array(&stage->slots, step_lookups, PURPOSE, err));
	TRY(shard_open(&stage->shard, space, 0, NULL, err));
	for (uint32_t row = 0; row < MIN(rehearsal->rows, rehearsal->slots); row++)
		index_admit(&(struct row_index){ space->entries, space->slot_states }, row, row, 0);
	return 0;
}

int rehearsal_run(struct rehearsal *rehearsal, struct error *err)
{
	const uint64_t step_lookups = MIN(rehearsal->step_lookups,
	                                  rehearsal->slots / rehearsal_slots_min(rehearsal->ahead));
	CLEANUP(stage_free) struct stage stage = { 0 };

	TRY(stage_open(&stage, rehearsal, step_lookups, err));
	for (size_t at = 0, step = 0, count; at < rehearsal->count; at += count, step++) {
		const uint64_t *uses = rehearsal->uses + at;

		count = MIN(step_lookups, (at < rehearsal->warm_count ? rehearsal->warm_count
		                                                      : rehearsal->count) -
		                                  at);
		if (at == rehearsal->warm_count)
			stage.shard.counts = (struct shard_counts){ 0 };
		for (size_t i = 0; i < count; i++)
			stage.rows[i] = (uint32_t)(uses[i] / 2);
		TRY(shard_want(&stage.shard, step,
		               (struct shard_lookups){ stage.rows, stage.slots, count }, err));
		TRY(shard_end_wants(&stage.shard, err));
		for (size_t i = 0; i < count; i++)
			if (uses[i] % 2)
				*index_record(&stage.shard.index, stage.rows[i]) = NOWHERE;
	}
	rehearsal->misses = stage.shard.counts.misses;
	rehearsal->dirty_evictions = stage.shard.counts.dirty_evictions;
	return 0;
}
