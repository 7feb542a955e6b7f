#include "workloads/kvcache/layout.h"

#include "base/units.h"

#define BATCH_MAX 64
#define BATCH_BYTES (64 * MIB)
#define BATCH_ONE_IN 16 /* of the fast tier, at most */
/* The program with its libraries, a trace's buffers, its stacks and the kernel's page tables. */
#define WORKER_BYTES (8 * MIB)
#define THREAD_BYTES (128 * KIB)
#define KERNEL_SHARE 0.005

static const char *const rule_names[] = { NULL, "write-through", "write-back", "write-reused" };
const struct schema kv_rule_schema = SCHEMA_ENUM(rule_names);

#define SCHEMA_OWNER struct kv_layout
const struct schema kv_layout_schema =
	SCHEMA(FIELD_OF("rule", rule, kv_rule_schema), FIELD(fast_blocks), FIELD(slow_blocks),
               FIELD(drive_blocks), FIELD(batch));
#undef SCHEMA_OWNER

struct kv_layout kv_layout_plain(uint64_t blocks)
{
	return (struct kv_layout){ KV_PLAIN, blocks, .batch = BATCH_MAX };
}

char *kv_layout_tiers(struct kv_layout *layout, uint64_t blocks, uint64_t block_bytes,
                      uint64_t threads, uint64_t fast_bytes, uint64_t slow_bytes)
{
	const double other_bytes =
		(double)(WORKER_BYTES + threads * THREAD_BYTES + blocks * KV_ENTRY_BYTES) +
		KERNEL_SHARE * (double)(fast_bytes + slow_bytes);
	const uint64_t fast_slots =
		(uint64_t)(fmax((double)fast_bytes - other_bytes, 0) / (double)block_bytes);
	const uint64_t slow_slots = slow_bytes / block_bytes;
	const uint64_t batch =
		MAX(MIN(MIN(BATCH_MAX, BATCH_BYTES / block_bytes), fast_slots / BATCH_ONE_IN), 1);

	*layout = (struct kv_layout){ layout->rule, blocks, .batch = batch };
	if (blocks <= fast_slots)
		return NULL;
	if (fast_slots < 2)
		return xasprintf(
			"the fast tier must hold two blocks of %s in addition to the worker and "
			"its index (%s); raise tiers.fast, or set workload.scale",
			units_bytes((double)block_bytes).text, units_bytes(other_bytes).text);
	layout->fast_blocks = fast_slots - batch;
	layout->slow_blocks =
		slow_slots > batch ? MIN(slow_slots - batch, blocks - layout->fast_blocks) : 0;
	layout->drive_blocks = blocks - layout->fast_blocks - layout->slow_blocks;
	return NULL;
}
