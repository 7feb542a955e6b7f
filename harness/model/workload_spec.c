#include "model/workload_spec.h"

static const char *const huge_pages_names[] = { NULL, "no", "yes", "system" };
static const struct schema huge_pages_schema = SCHEMA_ENUM(huge_pages_names);

#define SCHEMA_OWNER struct probed_node
static const struct schema node_schema =
	SCHEMA(FIELD(free_bytes), FIELD(sized_by_bytes, .optional = true), FIELD(is_cached));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct observed_job
static const struct schema observed_schema =
	SCHEMA(FIELD(pid, .optional = true), FIELD(start_ticks, .optional = true),
               FIELD(cgroup, .optional = true));
#undef SCHEMA_OWNER

/* `whole` comes first, so that a key that a type writes even when it is 0 stays in place. */
#define SCHEMA_OWNER struct workload_spec
const struct schema workload_spec_schema = SCHEMA(
	FIELD_AS("", whole), FIELD(type), FIELD(bytes), FIELD(threads),
	FIELD_OF("huge_pages", huge_pages, huge_pages_schema, .optional = true),
	FIELD(rate, .optional = true), FIELD(compute_ns, .optional = true),
	FIELD(access_sample, .optional = true), FIELD(duration_ns, .optional = true),
	FIELD(timeout_ns, .optional = true), FIELD_AS("input.depth", input_depth, .optional = true),
	FIELD(buffer_bytes, .optional = true), FIELD(file_bytes, .optional = true),
	FIELD(needs_slow_tier, .optional = true),
	FIELD_AS("slow_start", slow_start_share, .optional = true),
	FIELD(pageout_bytes, .optional = true), FIELD(pageout_bytes_per_s, .optional = true),
	FIELD(skip, .optional = true), FIELD(pass_steps, .optional = true),
	FIELD_AS("report.objectives", objectives, .optional = true),
	FIELD_AS("report.headline", headline_metrics, .optional = true),
	FIELD(announce, .optional = true), FIELD_AS("paths.trace", trace_path, .optional = true),
	FIELD_AS("data.command", command, .optional = true), FIELD(pattern, .optional = true),
	FIELD_AS("data.reuse_shares", reuse_shares, .optional = true),
	FIELD_POINTER("node", node, node_schema, .optional = true),
	FIELD_POINTER("observed", observed, observed_schema, .optional = true),
	FIELD_POINTER("data.fio", fio, fio_job_schema, .optional = true),
	FIELD(workload_id, .optional = true), FIELD(data_id, .optional = true));
#undef SCHEMA_OWNER

void workload_spec_add(struct workload_spec *spec, const struct schema *schema, const void *part)
{
	auto_json json_t *json = schema_write(schema, part);

	spec->whole = spec->whole ?: json_object();
	json_object_update_recursive(spec->whole, json);
}

void workload_spec_announce(struct workload_spec *spec, const char *topic, const char *format, ...)
{
	auto_free char *line = FORMATTED(format);

	spec->announce = spec->announce ?: json_object();
	doc_set_optional(spec->announce, topic, line);
}

void workload_spec_free(struct workload_spec *spec)
{
	schema_free(&workload_spec_schema, spec);
}

const char *huge_pages_name(enum huge_pages huge_pages)
{
	return huge_pages_names[huge_pages] ?: "";
}
