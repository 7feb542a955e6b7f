#include "model/job_reply.h"

#define SCHEMA_OWNER struct locality_facts
const struct schema locality_facts_schema = SCHEMA(
	FIELD(lookups), FIELD(distinct_rows), FIELD(reuse_window), FIELD(windows),
	FIELD(reuse_shares),
	FIELD_POINTER("whole_window", whole_window, locality_facts_schema, .optional = true));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct floor_traffic
static const struct schema traffic_schema =
	SCHEMA(FIELD(one_in), FIELD(refill_bytes), FIELD(write_bytes));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct floor_facts
const struct schema floor_facts_schema =
	SCHEMA(FIELD(table_bytes), FIELD(epoch_steps), FIELD(memory_bytes),
               FIELD_OF("page", page, traffic_schema), FIELD_OF("row", row, traffic_schema));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct share_slice
static const struct schema slice_schema = SCHEMA(FIELD(end_ns), FIELD(samples), FIELD(fast_share));
#undef SCHEMA_OWNER

static const char *const heat_names[] = { "hot", "warm", "cold" };
const struct schema row_heat_schema = SCHEMA_ENUM(heat_names);

#define SCHEMA_OWNER struct row_class
const struct schema row_class_schema = SCHEMA(
	FIELD_OF("heat", heat, row_heat_schema), FIELD(row_share), FIELD(lookup_share),
	FIELD_AS("fast", place_shares[PLACE_FAST]), FIELD_AS("slow", place_shares[PLACE_SLOW]),
	FIELD_AS("pool", place_shares[PLACE_POOL]), FIELD_AS("ssd", place_shares[PLACE_SSD]));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct placement_facts
static const struct schema placement_facts_schema =
	SCHEMA(FIELD(failure, .optional = true), FIELD(best_fast_share),
               FIELD(pages_one_in, .optional = true),
               FIELD_LIST("recovery", slices, slice_count, slice_schema, .optional = true),
               FIELD_LIST("row_heat", classes, class_count, row_class_schema, .optional = true));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct working_set_facts
const struct schema working_set_facts_schema =
	SCHEMA(FIELD(ages_ns), FIELD(touched_bytes), FIELD(total_bytes), FIELD(window_ns),
               FIELD(rounds), FIELD_AS("lower_bound", is_lower_bound, .optional = true),
               FIELD(failure, .optional = true));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct worker_facts
const struct schema worker_facts_schema = SCHEMA(
	FIELD(timer_ns, .optional = true), FIELD(address, .optional = true),
	FIELD(bytes, .optional = true), FIELD(huge_page_bytes, .optional = true),
	FIELD(isa, .optional = true), FIELD(input_method, .optional = true),
	FIELD(output, .optional = true), FIELD(checksum, .optional = true),
	FIELD(verified_bytes, .optional = true), FIELD(peak_bytes, .optional = true),
	FIELD_POINTER("locality", locality, locality_facts_schema, .optional = true),
	FIELD_POINTER("floor", floor, floor_facts_schema, .optional = true),
	FIELD_POINTER("placement", placement, placement_facts_schema, .optional = true),
	FIELD_POINTER("working_set", working_set, working_set_facts_schema, .optional = true),
	FIELD(app, .optional = true), FIELD(invalid, .optional = true),
	FIELD(flags, .optional = true));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct window_reply
const struct schema window_reply_schema =
	SCHEMA(FIELD(run_ns), FIELD(behind_ns, .optional = true), FIELD(step_histogram),
               FIELD(access_histogram), FIELD(storm_histogram, .optional = true),
               FIELD(load_histogram, .optional = true), FIELD(probe, .optional = true),
               FIELD(begins, .optional = true), FIELD(exited, .optional = true),
               FIELD(unreported, .optional = true));
#undef SCHEMA_OWNER

void worker_facts_flag(struct worker_facts *facts, const char *name, const char *format, ...)
{
	auto_free char *sentence = FORMATTED(format);

	facts->flags = facts->flags ?: json_object();
	doc_set_optional(facts->flags, name, sentence);
}

void worker_facts_invalidate(struct worker_facts *facts, const char *format, ...)
{
	free(facts->invalid);
	facts->invalid = FORMATTED(format);
}

void window_reply_without_steps(struct window_reply *reply, const char *why)
{
	static const char *const counts[] = { "app_write_bytes", "lookups", "ingest_bytes",
		                              "step_times", "accesses" };

	reply->step_histogram = json_array();
	reply->unreported = json_object();
	for_each(count, counts, ARRAY_SIZE(counts))
		doc_set_optional(reply->unreported, *count, why);
}
