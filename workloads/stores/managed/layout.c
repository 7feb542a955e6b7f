#include "workloads/stores/managed/layout.h"

#include "base/text.h"
#include "base/units.h"

#define DEPTH_DEFAULT 2 /* double buffering */
#define SHARDS_MAX 256
/* Beyond this many, each shard needs that much of the fast tier, or their buffers would crowd out
 * rows. */
#define SHARDS_FEW 64
#define SHARD_FAST_BYTES (32 * MIB)
#define SHARD_ROWS_MAX                                                                             \
	(UINT64_C(1) << 31) /* its log has twice as many records, numbered in 32 bits */
#define SHARD_SEGMENTS_MIN 32
#define SHARD_LOOKUPS_MIN 32 /* in a step */
#define SEGMENT_ROWS_MIN 16
#define SEGMENTS_SPARE (MANAGED_WRITE_BUFFERS + 4)
#define SEGMENT_STATE_BYTES 16
#define READS_MIN 16
#define READS_MAX 1024
#define READ_STATE_BYTES 256 /* ours, and its entries in the kernel's rings */
#define SECTOR_BYTES UINT64_C(512)
/* The program with its libraries, its stacks and the kernel's page tables. */
#define WORKER_BYTES (7 * MIB)
#define THREAD_BYTES (128 * KIB)
#define KERNEL_SHARE 0.01

struct managed_needs managed_needs_of(const struct workload_spec *spec, uint64_t segment_bytes)
{
	return (struct managed_needs){
		.rows = spec->bytes / (uint64_t)spec->step.lookup_bytes,
		.row_bytes = (uint64_t)spec->step.lookup_bytes,
		.step_lookups = (uint64_t)spec->step.lookups,
		.access_sample = spec->access_sample,
		.threads = spec->threads,
		.ahead = (spec->input_depth ?: DEPTH_DEFAULT) - 1,
		.other_bytes = (uint64_t)spec->step.scratch_bytes + spec->buffer_bytes,
		.slow_input_bytes = spec->needs_slow_tier ? spec->buffer_bytes : 0,
		.segment_bytes = segment_bytes,
	};
}

void managed_needs_give(struct managed_needs *needs, uint64_t fast_bytes, uint64_t slow_bytes)
{
	uint64_t input_bytes = MIN(needs->slow_input_bytes, slow_bytes);

	needs->fast_bytes = fast_bytes;
	needs->slow_bytes = slow_bytes - input_bytes;
	needs->other_bytes -= input_bytes;
}

double managed_fixed_bytes(const struct managed_needs *needs)
{
	/* A lookup's row, slot and position, and its share of the newcomers and the timed. */
	double staged = (double)needs->step_lookups * (double)(needs->ahead + 1) *
	                (20 + 16.0 / (double)MAX(needs->access_sample, 1));

	return staged + (double)(WORKER_BYTES + needs->threads * THREAD_BYTES + needs->other_bytes +
	                         needs->rows * MANAGED_ROW_INDEX_BYTES);
}

uint64_t managed_ample_bytes(const struct managed_needs *needs)
{
	uint64_t slots = needs->rows + (uint64_t)SHARDS_MAX * (MANAGED_RUN_ROWS + 2);

	return (uint64_t)((managed_fixed_bytes(needs) +
	                   (double)(slots * (needs->row_bytes + MANAGED_SLOT_INDEX_BYTES))) /
	                  (1 - 1.5 * KERNEL_SHARE));
}

/* Every slot's state is kept in the fast tier. Returns false if not even the index fits. */
static bool fill_with_slots(const struct managed_needs *needs, uint64_t buffer_bytes,
                            struct managed_layout *layout)
{
	double fast = (double)needs->fast_bytes -
	              KERNEL_SHARE * (double)(needs->fast_bytes + needs->slow_bytes) / 2 -
	              managed_fixed_bytes(needs) - (double)buffer_bytes;
	double row = (double)needs->row_bytes, shards = (double)layout->shards,
	       rows = (double)managed_shard_rows(layout);
	double slow =
		fmin(floor((double)needs->slow_bytes * (1 - KERNEL_SHARE) / row / shards), rows);

	fast -= slow * shards * MANAGED_SLOT_INDEX_BYTES;
	layout->fast_slots =
		(uint64_t)fmin(fmax(fast / (row + MANAGED_SLOT_INDEX_BYTES) / shards, 0), rows);
	layout->slow_slots = MIN((uint64_t)slow, managed_shard_rows(layout) - layout->fast_slots);
	return layout->fast_slots;
}

/* Returns the memory that it takes. */
static uint64_t add_log(const struct managed_needs *needs, struct managed_layout *layout)
{
	uint64_t lookups = divide_up(needs->step_lookups, layout->shards);
	uint64_t span = roundup(needs->row_bytes, SECTOR_BYTES) +
	                (needs->row_bytes % SECTOR_BYTES ? SECTOR_BYTES : 0);

	layout->segments =
		2 * needs->rows * needs->row_bytes / layout->shards / layout->segment_bytes;
	layout->reads = MIN(MAX(lookups, READS_MIN), READS_MAX);
	layout->read_buffer_bytes =
		roundup(MAX(layout->reads * span, span + 2 * DISK_BLOCK_MAX), DISK_BLOCK_MAX);
	layout->newcomers = (needs->ahead + 2) * lookups;
	return layout->shards *
	       ((MANAGED_WRITE_BUFFERS + 1) * layout->segment_bytes + layout->read_buffer_bytes +
	        layout->reads * READ_STATE_BYTES + layout->segments * SEGMENT_STATE_BYTES);
}

char *managed_lay_out(const struct managed_needs *needs, struct managed_layout *layout)
{
	uint64_t segment_bytes = roundup(
		MAX(needs->segment_bytes, SEGMENT_ROWS_MIN * (needs->row_bytes + sizeof(uint32_t))),
		DISK_BLOCK_MAX);
	uint64_t most =
		MIN(MIN(needs->threads,
	                MIN(MAX(needs->fast_bytes / SHARD_FAST_BYTES, SHARDS_FEW), SHARDS_MAX)),
	            MIN(needs->step_lookups / SHARD_LOOKUPS_MIN,
	                2 * needs->rows * needs->row_bytes / segment_bytes / SHARD_SEGMENTS_MIN));
	bool has_room;

	*layout = (struct managed_layout){ needs->rows, needs->row_bytes, needs->ahead, 1,
		                           .segment_bytes = segment_bytes };
	while (2 * layout->shards <= most)
		layout->shards *= 2;
	if (managed_shard_rows(layout) >= SHARD_ROWS_MAX)
		return xstrdup("each shard of a managed store must have fewer than 2^31 rows; "
		               "raise workload.threads and workload.batch to get more shards");
	has_room = fill_with_slots(needs, 0, layout);
	if (managed_slots(layout) >= UINT32_MAX)
		return xstrdup("a managed store must have fewer than 2^32 rows in memory; raise "
		               "workload.dim, or lower the tier sizes");
	if (has_room && layout->fast_slots + layout->slow_slots == managed_shard_rows(layout))
		return NULL;
	if (!fill_with_slots(needs, add_log(needs, layout), layout))
		return xasprintf("the store's index (%s), its buffers and the worker do not fit in "
		                 "the fast tier; raise tiers.fast",
		                 units_bytes((double)(needs->rows * MANAGED_ROW_INDEX_BYTES)).text);
	if (managed_slots(layout) < 2 * (needs->ahead + 1) * needs->step_lookups)
		return xasprintf(
			"the store's memory holds %s rows, but must hold twice the lookups of the "
			"steps that it reads ahead; lower workload.batch, or raise tiers.fast",
			units_count((double)managed_slots(layout)).text);
	if (layout->segments < SEGMENTS_SPARE + divide_up(3 * managed_shard_rows(layout) / 2,
	                                                  managed_segment_rows(layout)))
		return xstrdup("the store's log, at twice the size of the tables, has no room for "
		               "garbage collection; raise workload.dim or workload.size, or lower "
		               "managed_segment");
	layout->newcomers =
		MIN(layout->newcomers, divide_up(layout->fast_slots + layout->slow_slots, 4));
	return NULL;
}

#define SCHEMA_OWNER struct managed_layout
const struct schema managed_layout_schema =
	SCHEMA(FIELD(rows), FIELD(row_bytes), FIELD(ahead), FIELD(shards), FIELD(fast_slots),
               FIELD(slow_slots), FIELD(newcomers), FIELD(segments), FIELD(segment_bytes),
               FIELD(reads), FIELD(read_buffer_bytes));
#undef SCHEMA_OWNER
