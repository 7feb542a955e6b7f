/* Migration, swap and reclaim counters of the host and of each node. The unit is base pages. */
#include "collectors/collectors.h"
#include "sys/kfile.h"
#include "sys/memory/topology.h"

static const char *const sample_keys[] = { "pgdemote_", "pgpromote_", "pgmigrate_", "pswp", NULL };
static const char *const edge_keys[] = {
	"pgdemote_",
	"pgpromote_",
	"pgmigrate_",
	"pswp",
	"zswp",
	"swpin_",
	"swpout_",
	"numa_pages_migrated",
	"numa_hint_faults",
	"thp_migration_",
	"thp_swpout",
	"pgmajfault",
	"pgscan_",
	"pgsteal_",
	"workingset_refault",
	"compact_stall",
	"compact_isolated",
	"oom_kill",
	NULL,
};
static const char *const all_keys[] = { "", NULL };
static const char *const node_keys[] = { "pgdemote_",     "pgpromote_",    "nr_free_pages",
	                                 "nr_anon_pages", "nr_file_pages", NULL };

static int read_vmstat(UNUSED void *state, const struct collector_target *target,
                       enum reading reading, json_t *out, struct error *err)
{
	auto_words struct words nodes = { 0 };

	if (reading == READING_SAMPLE)
		return kfile_read_pairs(target->root, "/proc/vmstat", sample_keys, out, err);
	TRY(kfile_read_pairs(target->root, "/proc/vmstat",
	                     reading == READING_SURVEY ? all_keys : edge_keys, out, err));
	kfile_glob(&nodes, target->root, NODE_FOLDER "[0-9]*/vmstat");
	for (size_t i = 0; i < nodes.count; i++) {
		const char *number = nodes.items[i] + strlen(NODE_FOLDER);
		auto_free char *id = must(strndup(number, strcspn(number, "/")));

		TRY(kfile_read_pairs(target->root, nodes.items[i], node_keys,
		                     doc_object(doc_object(out, "nodes"), id), err));
	}
	return 0;
}

const struct collector vmstat_collector = {
	.name = "vmstat",
	.help = "Migration, swap and reclaim, for the host and each node",
	.read = read_vmstat,
};
