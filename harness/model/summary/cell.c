#include "model/summary/cell.h"

#include "model/metrics/app.h"

static void read_bucket(const json_t *json, void *value)
{
	*(struct summary_bucket *)value =
		(struct summary_bucket){ doc_count_at(json, 0), doc_count_at(json, 1) };
}

static json_t *write_bucket(const void *value)
{
	const struct summary_bucket *bucket = value;

	return json_pack("[II]", (json_int_t)bucket->ns, (json_int_t)bucket->count);
}

static const struct schema bucket_schema = { sizeof(struct summary_bucket), .read = read_bucket,
	                                     write_bucket };

/* clang-format off */
#define SCHEMA_OWNER struct summary_metric
const struct schema summary_metric_schema = SCHEMA(
	FIELD(median), FIELD(values), FIELD(reason, .optional = true), FIELD(method, .optional = true),
	FIELD(lower_bound, .optional = true), FIELD(samples, .optional = true),
	FIELD(uncertainty, .optional = true), FIELD(emulated, .optional = true),
	FIELD(pooled, WHEN(has_pooled)),
	FIELD_LIST("histogram", buckets, bucket_count, bucket_schema, WHEN(has_histogram)));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct whole_trial
static const struct schema whole_trial_schema = SCHEMA(
	FIELD(demote_bytes), FIELD(promote_bytes), FIELD(swap_out_bytes), FIELD(swap_in_bytes));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct curve_point
const struct schema curve_point_schema = SCHEMA(
	FIELD(threads, .optional = true), FIELD(load, .optional = true),
	FIELD(bandwidth_bytes_per_s), FIELD(latency_ns, WHEN(has_latency)));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct straggler_projection
static const struct schema projection_schema = SCHEMA(
	FIELD(workers), FIELD(step_ns), FIELD(slowdown), FIELD(reason, .optional = true),
	FIELD(emulated, .optional = true));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct summary_cell
const struct schema summary_cell_schema = SCHEMA(
	FIELD_OF("", facts, cell_facts_schema), FIELD(workload_id, .optional = true),
	FIELD_OF("status", status, trial_status_schema), FIELD(reason, .optional = true),
	FIELD(trials), FIELD(acted), FIELD_OF("settled", settled, answer_schema),
	FIELD_OF("flags", flags, flags_schema),
	FIELD(checksum), FIELD(checksum_steps, WHEN(has_valid_trial)),
	FIELD(isa, .optional = true), FIELD(input_method, .optional = true),
	FIELD_POINTER("floor", floor, floor_facts_schema, .optional = true),
	FIELD_POINTER("locality", locality, locality_facts_schema, .optional = true),
	FIELD_POINTER("working_set", working_set, working_set_facts_schema, .optional = true),
	FIELD_LIST("row_heat", row_heat, row_heat_count, row_class_schema, .optional = true),
	FIELD(warmup_steps, WHEN(has_valid_trial)),
	FIELD_OF("whole_trial", whole_trial, whole_trial_schema, WHEN(has_valid_trial)),
	FIELD_OF("metrics", metrics, summary_metrics_schema),
	FIELD_LIST("curve", curve, curve_count, curve_point_schema, .optional = true),
	FIELD_LIST("sync_sgd_projection", projections, projection_count, projection_schema,
	           .optional = true));
#undef SCHEMA_OWNER
/* clang-format on */

/* What a summary says of a program's own metric, since no table does. */
#define SCHEMA_OWNER struct metric
static const struct schema app_schema =
	SCHEMA(FIELD_OF("unit", unit, metric_unit_schema),
               FIELD_OF("better", better, better_schema), FIELD(timed));
#undef SCHEMA_OWNER

static const struct metric *read_metric(const char *name, const json_t *member)
{
	struct metric said;

	schema_read(&app_schema, member, &said);
	return app_metric_make(name, said.unit, said.better, said.timed) ?: metric_find(name);
}

/* In JSON each metric is under its name. One that this version does not know is passed over. */
static void read_metrics(const json_t *json, void *value)
{
	struct summary_metrics *list = value;
	const char *name;
	json_t *member;

	json_object_foreach((json_t *)json, name, member) {
		const struct metric *metric =
			json_is_object(member) ? read_metric(name, member) : NULL;
		struct summary_metric *entry;

		if (!metric)
			continue;
		entry = APPEND(list->items, list->count);
		schema_read(&summary_metric_schema, member, entry);
		entry->metric = metric;
	}
}

static json_t *write_metrics(const void *value)
{
	const struct summary_metrics *list = value;
	json_t *json = json_object();

	for_each(entry, list->items, list->count) {
		json_t *member = entry->metric->is_app ? schema_write(&app_schema, entry->metric)
		                                       : json_pack("{ss}", "unit",
		                                                   metric_unit_name(entry->metric));

		json_object_update_new(member, schema_write(&summary_metric_schema, entry));
		json_object_set_new(json, entry->metric->name, member);
	}
	return json;
}

static void free_metrics(void *value)
{
	struct summary_metrics *list = value;

	for_each(entry, list->items, list->count) {
		metric_release(entry->metric);
		schema_free(&summary_metric_schema, entry);
	}
	free(list->items);
}

const struct schema summary_metrics_schema = { sizeof(struct summary_metrics), .read = read_metrics,
	                                       write_metrics, free_metrics };

const struct summary_metric *cell_metric(const struct summary_cell *cell, const char *name)
{
	static const struct summary_metric missing = {
		.median = NAN, .samples = NAN, .uncertainty = NAN, .pooled = NAN
	};

	for_each(entry, cell->metrics.items, cell->metrics.count)
		if (text_equal(entry->metric->name, name))
			return entry;
	return &missing;
}

const struct metric *cell_find_metric(const struct summary_cell *cell, const char *name)
{
	return cell_metric(cell, name)->metric ?: metric_find(name);
}
