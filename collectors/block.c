/* Block-layer statistics of the drives under test. */
#include "collectors/collectors.h"
#include "sys/devices/drive.h"

static int read_block(UNUSED void *state, const struct collector_target *target,
                      UNUSED enum reading reading, json_t *out, struct error *err)
{
	struct block_counts counts;

	if (!target->storage)
		return fail_no_drive(err);
	TRY(storage_read_counts(target->root, target->storage, &counts, err));
	doc_set_count(out, "read_bytes", counts.read_bytes);
	doc_set_count(out, "write_bytes", counts.write_bytes);
	doc_set_count(out, "write_ios", counts.write_ios);
	doc_set_count(out, "in_flight", counts.in_flight);
	return 0;
}

const struct collector block_collector = {
	.name = "block",
	.help = "Reads and writes of the drive under test",
	.read = read_block,
};
