#include "model/job.h"

static void read_ids(const json_t *json, void *value)
{
	*(hwloc_bitmap_t *)value = idset_from_json(json);
}

static json_t *write_ids(const void *value)
{
	hwloc_const_bitmap_t ids = *(const hwloc_bitmap_t *)value;

	return ids ? idset_to_json(ids) : json_array();
}

static void free_ids(void *value)
{
	idset_free(value);
}

static const struct schema ids_schema = { sizeof(hwloc_bitmap_t), .read = read_ids, write_ids,
	                                  free_ids };

#define SCHEMA_OWNER struct job
const struct schema job_schema = SCHEMA(
	FIELD(version), FIELD_OF("workload", workload, workload_spec_schema), FIELD(controllers),
	FIELD(store), FIELD_OF("placement.mode", placement_mode, schema_int),
	FIELD_OF("placement.nodes", placement_nodes, ids_schema),
	FIELD_OF("fast_nodes", fast_nodes, ids_schema),
	FIELD_OF("slow_nodes", slow_nodes, ids_schema),
	FIELD_OF("pool_nodes", pool_nodes, ids_schema),
	FIELD_OF("accelerator_nodes", accelerator_nodes, ids_schema), FIELD(placement_hz),
	FIELD(fast_bytes), FIELD(slow_bytes), FIELD(accelerator_bytes),
	FIELD_LIST("cpus", cpus, cpu_count, schema_int), FIELD_OF("all_cpus", all_cpus, ids_schema),
	FIELD(cpu_node), FIELD(memory_node), FIELD(has_swap), FIELD(ssd), FIELD(output),
	FIELD(scratch), FIELD_OF("", app_metrics, app_metrics_schema), FIELD(working_set_ns),
	FIELD(forces_working_set), FIELD(describe));
#undef SCHEMA_OWNER

void job_free(struct job *job)
{
	schema_free(&job_schema, job);
}

struct command_site job_command_site(const struct job *job, const struct command_spec *spec)
{
	return (struct command_site){ spec, job->output, job->scratch, job->workload.bytes };
}

static const char *const order_names[] = { "finish", "run", "follow", "wait" };
static const struct schema order_kind_schema = SCHEMA_ENUM(order_names);

#define SCHEMA_OWNER struct floor_order
static const struct schema floor_order_schema =
	SCHEMA(FIELD(first_step), FIELD(memory_bytes), FIELD(exact_lookups));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct order
const struct schema order_schema =
	SCHEMA(FIELD_OF("do", kind, order_kind_schema), FIELD(steps), FIELD(ns),
               FIELD(said, .optional = true),
               FIELD_POINTER("floor", floor, floor_order_schema, .optional = true));
#undef SCHEMA_OWNER
