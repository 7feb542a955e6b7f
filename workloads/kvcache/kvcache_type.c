/* The KV cache workload's keys, and how they resolve into blocks and requests. */
#include <inttypes.h>

#include "base/units.h"
#include "workloads/kvcache/block.h"
#include "workloads/kvcache/spec.h"
#include "workloads/types.h"

#define SCALED_BLOCK_UNIT (4 * KIB) /* so that a scaled block still suits direct I/O */
#define BLOCK_BYTES_MAX (16.0 * GIB)

struct kv_options {
	char *type, *trace;
	struct amount size;
	uint64_t block_bytes, block_tokens, layers, kv_heads, head_size;
	uint64_t requests, conversations, prompts, prompt_blocks, threads, fast_bytes_per_s,
		slow_bytes_per_s;
	double scale, pace, turns, turn_blocks, requests_per_s, prefill_tokens_per_s;
	int model, data_type, huge_pages;
};

/* From each model's published configuration, in the order of the option's choices. */
static const struct attention {
	uint64_t layers, kv_heads, head_size;
} models[] = { { 32, 8, 128 }, { 80, 8, 128 }, { 126, 8, 128 },
	       { 32, 8, 128 }, { 28, 4, 128 }, { 80, 8, 128 } };

static const uint64_t value_bytes[] = { 2, 2, 1, 4 };

#define AT(field) offsetof(struct kv_options, field)

static const struct option_row options[] = {
	WORKLOAD_TYPE_OPTION("kvcache"),
	{ "trace", OPTION_TEXT, AT(trace),
	  .help = "A file of requests to replay, as JSON lines with a hash_ids field. Default: "
	          "synthetic conversations" },
	{ "size", OPTION_AMOUNT, AT(size),
	  .help = "The cache's capacity: a size, or a percentage of fast + slow. Default: 90%",
	  .min = 1, .max = 0x1p60 },
	{ "model", OPTION_CHOICE, AT(model), "llama-3-8b",
	  .help = "The language model. It sets layers, kv_heads and head_size, which decide the "
	          "size of a block",
	  .choices = "llama-3-8b, llama-3-70b, llama-3.1-405b, mistral-7b, qwen2.5-7b, qwen2.5-72b",
	  .rival = "block_size" },
	{ "block_size", OPTION_BYTES, AT(block_bytes),
	  .help = "The size of a block, instead of deriving it from a model",
	  .min = BLOCK_UNIT_BYTES, .max = BLOCK_BYTES_MAX, .rival = "model" },
	{ "layers", OPTION_COUNT, AT(layers), .help = "The number of layers. Default: the model's",
	  .min = 1, .max = 4096 },
	{ "kv_heads", OPTION_COUNT, AT(kv_heads),
	  .help = "The number of key-value heads. Default: the model's", .min = 1, .max = 4096 },
	{ "head_size", OPTION_COUNT, AT(head_size),
	  .help = "The number of values per head. Default: the model's", .min = 1, .max = 65536 },
	{ "data_type", OPTION_CHOICE, AT(data_type), "fp16",
	  .help = "The data type of the cached keys and values",
	  .choices = "fp16, bf16, fp8, fp32" },
	{ "block_tokens", OPTION_COUNT, AT(block_tokens), "512",
	  .help = "The number of tokens per block. A trace has one id per block", .min = 1,
	  .max = 1e6 },
	{ "scale", OPTION_REAL, AT(scale), "1",
	  .help = "Shrinks the experiment: the block size, and workload.size if given in bytes, "
	          "are divided by this",
	  .min = 1, .max = 1e9 },
	{ "pace", OPTION_REAL, AT(pace),
	  .help = "The replay speed, as a multiple of the requests' original pace. Default: as "
	          "fast as possible",
	  .min = 1e-3, .max = 1e9 },
	{ "requests", OPTION_COUNT, AT(requests), "10k",
	  .help = "Without a trace, the number of requests in one pass", .min = 1, .max = 1e12 },
	{ "request_rate", OPTION_REAL, AT(requests_per_s), "3",
	  .help = "Without a trace, the number of requests per second", .min = 1e-3, .max = 1e9 },
	{ "conversations", OPTION_COUNT, AT(conversations), "200",
	  .help = "Without a trace, the number of conversations that are open at once", .min = 1,
	  .max = 1e8 },
	{ "turns", OPTION_REAL, AT(turns), "1.6",
	  .help = "Without a trace, the mean number of requests per conversation", .min = 1,
	  .max = 1e6 },
	{ "turn_blocks", OPTION_REAL, AT(turn_blocks), "12",
	  .help = "Without a trace, the mean number of blocks that a request adds to its "
	          "conversation",
	  .min = 1, .max = CONVERSATION_BLOCKS_MAX },
	{ "prompts", OPTION_COUNT, AT(prompts), "8",
	  .help = "Without a trace, the number of system prompts that the conversations share",
	  .min = 1, .max = 1e12 },
	{ "prompt_blocks", OPTION_COUNT, AT(prompt_blocks), "1",
	  .help = "Without a trace, the number of blocks in each system prompt",
	  .max = CONVERSATION_BLOCKS_MAX - 1 },
	{ "prefill_rate", OPTION_REAL, AT(prefill_tokens_per_s), "5000",
	  .help = "The tokens per second that the accelerator is assumed to compute, for "
	          "kv_modelled_wait_ns",
	  .min = 1, .max = 1e12 },
	{ "fast_bandwidth", OPTION_BYTE_RATE, AT(fast_bytes_per_s), "50GB/s",
	  .help = "The assumed rate of loading blocks from the fast tier, for kv_modelled_wait_ns",
	  .min = MIB },
	{ "slow_bandwidth", OPTION_BYTE_RATE, AT(slow_bytes_per_s), "25GB/s",
	  .help = "The assumed rate of loading blocks from the slow tier, for kv_modelled_wait_ns. "
	          "The SSD's rate is costs.ssd_read_bandwidth",
	  .min = MIB },
	{ "threads", OPTION_COUNT, AT(threads), "auto",
	  .help = "The number of threads that share the work of each request. auto means one per "
	          "core of the fast nodes",
	  .min = 1, .max = WORKLOAD_THREADS_MAX, .allows_auto = true },
	{ "huge_pages", OPTION_CHOICE, AT(huge_pages), "no",
	  .help = "Whether the cache uses transparent huge pages. system follows the kernel's "
	          "setting",
	  .choices = "no, yes, system" },
	{ 0 },
};

static int check_effects(const struct kv_options *given, const struct settings *settings,
                         struct error *err)
{
	static const char *const of_models[] = { "layers", "kv_heads", "head_size", "data_type" };
	static const char *const of_conversations[] = { "requests",      "request_rate",
		                                        "conversations", "turns",
		                                        "turn_blocks",   "prompts",
		                                        "prompt_blocks" };

	for_each(key, of_models, ARRAY_SIZE(of_models))
		TRY(workload_check_effect(settings, *key, !given->block_bytes, "model", err));
	/* A trace is often set on top of a built-in profile, whose own keys then give way. */
	for_each(key, of_conversations, given->trace ? ARRAY_SIZE(of_conversations) : 0) {
		const struct setting *setting = settings_find(settings, "", *key);

		if (setting && setting->layer >= settings_find(settings, "", "trace")->layer) {
			(void)fail_input(err, "%s has no effect with a trace", *key);
			return with_place(err, setting->place);
		}
	}
	return 0;
}

static int size_blocks(const struct kv_options *given, const struct settings *settings,
                       uint64_t memory_bytes, struct kv_spec *spec, struct error *err)
{
	const struct attention *model = &models[given->model];
	/* Each token has a key and a value in each head of each layer. */
	const double real_bytes =
		given->block_bytes
			? (double)given->block_bytes
			: 2.0 * (double)(given->layers ?: model->layers) *
				  (double)(given->kv_heads ?: model->kv_heads) *
				  (double)(given->head_size ?: model->head_size) *
				  (double)(value_bytes[given->data_type] * given->block_tokens);
	const double unit = given->scale > 1 ? SCALED_BLOCK_UNIT : BLOCK_UNIT_BYTES;
	double blocks;

	if (real_bytes > BLOCK_BYTES_MAX || (given->scale == 1 && fmod(real_bytes, unit) != 0)) {
		(void)fail_input(err, "a block would be %.0f bytes", real_bytes);
		(void)with_remedy(err, "make it a multiple of %d bytes, up to 16 GiB",
		                  BLOCK_UNIT_BYTES);
		return settings_blame(settings, "block_size", err);
	}
	spec->block_bytes = (uint64_t)fmin(fmax(round(real_bytes / given->scale / unit), 1) * unit,
	                                   ceil(real_bytes / BLOCK_UNIT_BYTES) * BLOCK_UNIT_BYTES);
	spec->scale = fmax(real_bytes / (double)spec->block_bytes, 1);
	spec->size_share = !given->size.given      ? KV_SIZE_SHARE_DEFAULT
	                   : given->size.share > 0 ? given->size.share
	                                           : NAN;
	blocks = floor(isnan(spec->size_share) ? (double)given->size.bytes / real_bytes
	                                       : spec->size_share * (double)memory_bytes /
	                                                 (double)spec->block_bytes);
	spec->cache_blocks = (uint64_t)fmin(blocks, KV_BLOCKS_MAX);
	if (blocks < 1) {
		(void)fail_input(err, "a block (%s) is larger than the cache",
		                 units_bytes(isnan(spec->size_share) ? real_bytes
		                                                     : (double)spec->block_bytes)
		                         .text);
		(void)with_remedy(err, "raise size, or choose a smaller block");
	} else if (blocks >= KV_BLOCKS_MAX) {
		(void)fail_input(err, "a cache must have fewer than 2^31 blocks");
		(void)with_remedy(err, "lower size, or choose a larger block");
	} else {
		return 0;
	}
	return settings_blame(settings, "size", err);
}

static int choose_requests(const struct kv_options *given, const struct settings *settings,
                           uint64_t seed, struct kv_spec *spec, struct error *err)
{
	if (!given->trace) {
		spec->conversations = schema_clone(
			&conversations_spec_schema,
			&(struct conversations_spec){ seed, given->conversations, given->prompts,
		                                      given->prompt_blocks, given->turns,
		                                      given->turn_blocks, given->requests_per_s });
		return 0;
	}
	spec->trace = xcalloc(1, sizeof(*spec->trace));
	if (request_trace_survey(given->trace, spec->trace, err) < 0)
		return settings_blame(settings, "trace", err);
	spec->trace_path = realpath(given->trace, NULL) ?: xstrdup(given->trace);
	if (isnan(spec->pace) || spec->trace->span_ns)
		return 0;
	(void)fail_input(err, "%s has no timestamps, which workload.pace needs", given->trace);
	return settings_blame(settings, "pace", err);
}

static void describe(const struct kv_spec *own, struct workload_spec *spec)
{
	workload_spec_announce(spec, "cache",
	                       "%s blocks of %s, empty at the start of a pass of %s requests",
	                       units_count((double)own->cache_blocks).text,
	                       units_bytes((double)own->block_bytes).text,
	                       units_count((double)spec->pass_steps).text);
	if (own->scale > 1)
		workload_spec_announce(spec, "scale",
		                       "blocks are scaled down %.0f times, from %s to %s; the wait "
		                       "and the drive's life are reported for full-size blocks, "
		                       "and all other bytes and times for the scaled blocks",
		                       own->scale,
		                       units_bytes(own->scale * (double)own->block_bytes).text,
		                       units_bytes((double)own->block_bytes).text);
	spec->objectives = json_pack("{ssssss}", "writes", "ssd_write_bytes_per_lookup", "speed",
	                             "kv_modelled_wait_ns", "tail", "kv_load_p99_ns");
	WORDS_ADD(&spec->headline_metrics, "kv_hit_share", "kv_ssd_hit_share", "waf_ssd",
	          "kv_drive_life_days", "kv_load_p99_ns");
}

static int resolve(const void *parsed, const struct settings *settings,
                   const struct workload_context *context, struct workload_spec *spec,
                   struct error *err)
{
	const struct kv_options *given = parsed;
	CLEANUP(kv_spec_free)
	struct kv_spec own = {
		.block_tokens = given->block_tokens,
		.memory_bytes = context->memory_bytes,
		.pace = given->pace > 0 ? given->pace : NAN,
		.prefill_tokens_per_s = given->prefill_tokens_per_s,
		.fast_bytes_per_s = given->fast_bytes_per_s,
		.slow_bytes_per_s = given->slow_bytes_per_s,
	};
	double request_blocks, request_ns;

	TRY(check_effects(given, settings, err));
	TRY(size_blocks(given, settings, context->memory_bytes, &own, err));
	TRY(choose_requests(given, settings, context->seed, &own, err));
	spec->pass_steps = own.trace ? own.trace->requests : given->requests;
	request_blocks =
		own.trace ? (double)own.trace->blocks / (double)own.trace->requests
			  : fmin((double)given->prompt_blocks + given->turns * given->turn_blocks,
	                         CONVERSATION_BLOCKS_MAX);
	request_ns = own.trace ? (double)own.trace->span_ns / (double)own.trace->requests
	                       : 1e9 / given->requests_per_s;

	spec->bytes = own.cache_blocks * own.block_bytes;
	spec->threads = given->threads == OPTION_AUTO ? context->cores : given->threads;
	spec->huge_pages = huge_pages_of_choice(given->huge_pages);
	spec->rate = own.pace * 1e9 / request_ns;
	spec->step =
		(struct workload_step){ request_blocks, (double)own.block_bytes,
		                        .copied_bytes = request_blocks * (double)own.block_bytes,
		                        .writes = true };
	describe(&own, spec);
	workload_spec_add(spec, &kv_spec_schema, &own);
	return 0;
}

const struct workload_type kvcache_type = {
	.name = "kvcache",
	.help = "A language model's KV cache: each request reads its longest cached prefix, and "
		"writes the rest",
	.options = options,
	.options_size = sizeof(struct kv_options),
	.is_cache = true,
	.resolve = resolve,
};
