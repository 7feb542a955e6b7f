#include "model/diagnosis.h"

static const char *const source_names[] = { "live", "sysroot", "hwloc" };
static const char *const medium_names[] = { "unknown", "nvme", "ssd", "disk", "zram", "ram" };

static const struct schema source_schema = SCHEMA_ENUM(source_names);
static const struct schema medium_schema = SCHEMA_ENUM(medium_names);

#define SCHEMA_OWNER struct diagnosed_node
static const struct schema node_schema =
	SCHEMA(FIELD(zones), FIELD(blocks), FIELD(online_blocks),
               FIELD(latency_reason, .optional = true), FIELD(measured_latency_ns));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct diagnosed_drive
static const struct schema drive_schema =
	SCHEMA(FIELD(name), FIELD(model), FIELD(serial), FIELD(firmware),
               FIELD_OF("kind", kind, medium_schema));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct diagnosed_swap
static const struct schema swap_schema =
	SCHEMA(FIELD(path), FIELD_OF("kind", kind, medium_schema), FIELD(bytes), FIELD(used_bytes),
               FIELD(priority), FIELD_LIST("drives", drives.items, drives.count, drive_schema));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct capability
static const struct schema capability_schema =
	SCHEMA(FIELD(name), FIELD_OF("works", works, answer_schema),
               FIELD(reason, .optional = true), FIELD(remedy, .optional = true));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct diagnosis
static const struct schema diagnosis_schema = SCHEMA(
	FIELD(tool_version), FIELD_OF("source", source, source_schema),
	FIELD_OF("platform", platform, platform_schema),
	FIELD_LIST("nodes", nodes, node_count, node_schema),
	FIELD_OF("problems", problems, notices_schema), FIELD(can_demote), FIELD(named_by_user),
	FIELD_OF("fast_nodes", fast_nodes, node_ids_schema),
	FIELD_OF("slow_nodes", slow_nodes, node_ids_schema),
	FIELD_LIST("policies", policies.items, policies.count, capability_schema),
	FIELD_LIST("drives", drives.items, drives.count, drive_schema), FIELD(counters),
	FIELD_LIST("swap", swap, swap_count, swap_schema), FIELD_OF("zswap", zswap, answer_schema),
	FIELD_LIST("collectors", collectors.items, collectors.count, capability_schema),
	FIELD_LIST("calls", calls.items, calls.count, capability_schema));
#undef SCHEMA_OWNER

const char *medium_name(enum medium medium)
{
	return medium_names[medium];
}

json_t *diagnosis_to_json(const struct diagnosis *diagnosis)
{
	json_t *json = schema_write(&diagnosis_schema, diagnosis);
	json_t *platform = doc_get(json, "platform"), *node;
	size_t i;

	/* The platform's nodes and cards are listed at the top, each node with all that is known.
	 */
	json_array_foreach(doc_get(platform, "nodes"), i, node)
		json_object_update(node, json_array_get(doc_get(json, "nodes"), i));
	json_object_set(json, "nodes", doc_get(platform, "nodes"));
	json_object_set(json, "cxl_devices", doc_get(platform, "cxl_devices"));
	json_object_del(platform, "nodes");
	json_object_del(platform, "cxl_devices");
	if (!diagnosis->swap_is_known)
		json_object_set_new(json, "swap", json_null());
	return json;
}

void diagnosis_free(struct diagnosis *diagnosis)
{
	schema_free(&diagnosis_schema, diagnosis);
}
