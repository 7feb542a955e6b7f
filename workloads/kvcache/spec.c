#include "workloads/kvcache/spec.h"

#define SCHEMA_OWNER struct kv_spec
const struct schema kv_spec_schema = SCHEMA(
	FIELD_AS("data.block_bytes", block_bytes), FIELD_AS("data.block_tokens", block_tokens),
	FIELD_AS("report.cache_blocks", cache_blocks), FIELD_AS("data.scale", scale),
	FIELD_POINTER("data.requests", trace, request_survey_schema, .optional = true),
	FIELD_POINTER("data.conversations", conversations, conversations_spec_schema,
                      .optional = true),
	FIELD_AS("paths.trace", trace_path, .optional = true),
	FIELD_AS("report.size_share", size_share, .optional = true),
	FIELD_AS("report.memory_bytes", memory_bytes), FIELD(pace, .optional = true),
	FIELD_AS("model.prefill_tokens_per_s", prefill_tokens_per_s),
	FIELD_AS("model.fast_bytes_per_s", fast_bytes_per_s),
	FIELD_AS("model.slow_bytes_per_s", slow_bytes_per_s));
#undef SCHEMA_OWNER

int kv_spec_read(struct kv_spec *spec, const struct workload_spec *workload, struct error *err)
{
	const struct conversations_spec *made_up;

	schema_read(&kv_spec_schema, workload->whole, spec);
	made_up = spec->conversations;
	spec->shape =
		request_shape(spec->trace ? spec->trace->most_blocks : CONVERSATION_BLOCKS_MAX);
	if (spec->block_bytes && spec->cache_blocks && spec->scale >= 1 &&
	    (spec->trace ? spec->trace_path != NULL
	                 : made_up && made_up->open &&
	                           made_up->prompt_blocks < CONVERSATION_BLOCKS_MAX &&
	                           made_up->requests_per_s > 0))
		return 0;
	return fail_input(err, "the result's record of the workload is damaged");
}

void kv_spec_free(struct kv_spec *spec)
{
	free(spec->shape.tables);
	schema_free(&kv_spec_schema, spec);
}

struct stream kv_stream(const struct kv_spec *spec)
{
	if (spec->trace)
		return (struct stream){ &request_trace_stream, &spec->shape, spec->trace_path };
	return (struct stream){ &conversations_stream, &spec->shape, spec->conversations };
}
