/* A block is a hit if it and all before it in its request are cached: if the largest of their stack
 * distances fits. */
#include "workloads/capacity/blocks.h"

#include "base/alloc.h"
#include "base/units.h"
#include "workloads/capacity/stack.h"
#include "workloads/kvcache/index.h"
#include "workloads/kvcache/spec.h"

#define PURPOSE "the hit curve (capacity.log_lookups)"

struct hit_curve {
	struct kv_spec spec;
	uint64_t threads;
	uint64_t requests, lookups, distinct, span_ns;
	uint32_t *hits; /* for each size of the cache in blocks, up to `distinct` */
};

/* As many whole requests of a pass as have at most `limit` blocks, and at least one. */
static int measure_pass(struct hit_curve *curve, uint64_t requests, uint64_t limit,
                        struct error *err)
{
	CLEANUP(stream_close) struct stream stream = kv_stream(&curve->spec);

	TRY(stream_open(&stream, err));
	for (;; curve->requests++) {
		TRY(stream_seek(&stream, curve->requests, err));
		curve->span_ns = stream.step_time_ns;
		if (curve->requests == requests ||
		    (curve->lookups && curve->lookups + stream.step_lookups > limit))
			return 0;
		curve->lookups += stream.step_lookups;
	}
}

static int count_hits(struct hit_curve *curve, struct error *err)
{
	CLEANUP(stream_close) struct stream stream = kv_stream(&curve->spec);
	CLEANUP(kv_index_free) struct kv_index index = { 0 };
	auto_free uint32_t *tree = NULL;
	auto_free uint32_t *positions = NULL;
	struct lru_stack stack;

	TRY(kv_index_init(&index, curve->lookups + 1, err));
	TRY(alloc_array(&positions, curve->lookups + 1, PURPOSE, err));
	TRY(alloc_array(&tree, curve->lookups + 1, PURPOSE, err));
	TRY(alloc_array(&curve->hits, curve->lookups + 1, PURPOSE, err));
	stack = (struct lru_stack){ tree, curve->lookups };
	TRY(stream_open(&stream, err));
	for (uint64_t request = 0; request < curve->requests; request++) {
		uint32_t needed = 0; /* blocks, for a cache that has the prefix so far */
		size_t count;

		TRY(stream_seek(&stream, request, err));
		count = MIN(stream.step_lookups, curve->lookups - stack.uses);
		for_each(id, request_ids(&stream), count) {
			const uint32_t known = kv_index_find(&index, *id);
			const uint32_t distance = lru_stack_use(
				&stack,
				&positions[known == KV_NONE ? kv_index_add(&index, *id) : known]);

			needed = known == KV_NONE ? UINT32_MAX : MAX(needed, distance + 1);
			if (needed != UINT32_MAX)
				curve->hits[needed]++;
		}
	}
	curve->distinct = stack.units;
	for (uint64_t size = 1; size <= curve->distinct; size++)
		curve->hits[size] += curve->hits[size - 1];
	return 0;
}

static double hit_share(const struct hit_curve *curve, uint64_t blocks)
{
	return curve->hits[MIN(blocks, curve->distinct)] / (double)curve->lookups;
}

/* At other sizes than were given, the cache is this share of the memory, and this much more on the
 * drive. */
static double memory_share(const struct kv_spec *spec)
{
	if (!isnan(spec->size_share))
		return spec->size_share;
	return fmin(
		fmax((double)(spec->cache_blocks * spec->block_bytes) / (double)spec->memory_bytes,
	             KV_SIZE_SHARE_DEFAULT),
		1);
}

static double extra_bytes(const struct kv_spec *spec)
{
	return isnan(spec->size_share) ? fmax((double)(spec->cache_blocks * spec->block_bytes) -
	                                              (double)spec->memory_bytes,
	                                      0)
	                               : 0;
}

static uint64_t cache_blocks(const struct kv_spec *spec, const struct prediction *sizes)
{
	const double memory_bytes = (double)(sizes->fast_bytes + sizes->slow_bytes);

	if (sizes->is_as_given &&
	    (isnan(spec->size_share) || memory_bytes == (double)spec->memory_bytes))
		return spec->cache_blocks;
	return (uint64_t)fmin((memory_share(spec) * memory_bytes + extra_bytes(spec)) /
	                              (double)spec->block_bytes,
	                      0x1p56);
}

static void predict(const void *state, struct prediction *prediction)
{
	const struct hit_curve *curve = state;
	const uint64_t blocks = cache_blocks(&curve->spec, prediction);
	const double block_bytes = (double)curve->spec.block_bytes;
	double *shares = prediction->lookup.shares;
	struct kv_layout layout = { KV_WRITE_THROUGH };

	prediction->obstacle =
		blocks ? kv_layout_tiers(&layout, blocks, curve->spec.block_bytes, curve->threads,
	                                 prediction->fast_bytes, prediction->slow_bytes)
		       : xstrdup("a block is larger than the cache");
	if (prediction->obstacle)
		return;
	prediction->cache_bytes = round((double)blocks * block_bytes * curve->spec.scale);
	prediction->hit_share = hit_share(curve, blocks);
	shares[PLACE_FAST] = hit_share(curve, layout.fast_blocks);
	shares[PLACE_SSD] =
		prediction->hit_share - hit_share(curve, layout.fast_blocks + layout.slow_blocks);
	shares[PLACE_SLOW] =
		hit_share(curve, layout.fast_blocks + layout.slow_blocks) - shares[PLACE_FAST];
	prediction->refill_bytes = shares[PLACE_SSD] * block_bytes;
	prediction->lookup.ssd_write_bytes =
		layout.drive_blocks ? (1 - prediction->hit_share) * block_bytes : 0;
}

static uint64_t ample_bytes(const struct hit_curve *curve)
{
	const struct kv_spec *spec = &curve->spec;
	uint64_t blocks = curve->distinct;

	while (blocks > 1 && curve->hits[blocks - 1] == curve->hits[curve->distinct])
		blocks--;
	return (uint64_t)fmin(
		fmax((double)((blocks + 1) * spec->block_bytes) - extra_bytes(spec), 0) /
			memory_share(spec),
		0x1p62);
}

static void free_curve(void *state)
{
	struct hit_curve *curve = state;

	kv_spec_free(&curve->spec);
	free(curve->hits);
	free(curve);
}

static void explain(struct predictor *predictor, const struct hit_curve *curve,
                    uint64_t pass_requests)
{
	const struct kv_spec *spec = &curve->spec;

	if (spec->scale > 1)
		words_add(&predictor->cautions,
		          "The blocks are scaled down, so each memory size here represents %.0f "
		          "times as much real memory. To size a purchase, set workload.scale to 1.",
		          spec->scale);
	words_add(&predictor->cautions,
	          "This is one pass over %s%s requests, starting from an empty cache. No cache "
	          "size gives a hit share above %s on these requests; a longer trace may.",
	          curve->requests < pass_requests ? "the first " : "",
	          units_count((double)curve->requests).text,
	          units_percent(hit_share(curve, curve->distinct)).text);
	if (isnan(spec->size_share))
		words_add(&predictor->cautions,
		          "With other memory than was given, the cache does not keep its size. It "
		          "takes %s of the two memory tiers%s%s.",
		          units_percent(memory_share(spec)).text,
		          extra_bytes(spec) > 0 ? ", and on the drive a further " : "",
		          extra_bytes(spec) > 0 ? units_bytes(extra_bytes(spec) * spec->scale).text
		                                : "");
	if (memory_share(spec) >= 1)
		words_add(&predictor->cautions,
		          "This cache always reaches the drive, so every new block is written "
		          "there, however much "
		          "memory you add. To size one that stays in memory, set workload.size to "
		          "90%%. These figures "
		          "are for kv-write-through; kv-write-reused has fewer hits and far fewer "
		          "writes, which only a run can measure.");
	words_add(&predictor->notes,
	          "the hit share is exact for every policy except kv-write-reused, which drops "
	          "blocks and so has fewer hits and far fewer writes");
	words_add(&predictor->notes,
	          "the tiers' shares and the writes are those of kv-write-through");
}

int predictors_of_blocks(struct predictors *predictors, const struct workload_spec *workload,
                         const struct capacity_section *options, struct error *err)
{
	struct predictor *predictor = predictors_add(predictors, "lru", "an LRU cache");
	struct hit_curve *curve = predictor->state = xcalloc(1, sizeof(*curve));
	const struct request_survey *trace;

	predictor->free = free_curve;
	TRY(kv_spec_read(&curve->spec, workload, err));
	TRY(measure_pass(curve, workload->pass_steps, MIN(options->log_lookups, KV_BLOCKS_MAX),
	                 err));
	trace = curve->spec.trace;
	if (!curve->lookups ||
	    (trace && curve->requests == trace->requests && curve->lookups != trace->blocks))
		return fail_input(err, "its requests have changed since the run");
	TRY(count_hits(curve, err));
	curve->threads = workload->threads;

	predictor->basis = BASIS_REQUESTS;
	predictor->policy = predictor->policy_without_slow = "kv-write-through";
	predictor->data_bytes = curve->distinct * curve->spec.block_bytes;
	predictor->ample_bytes = ample_bytes(curve);
	predictor->lookups_per_s =
		curve->span_ns ? 1e9 * (double)curve->lookups / (double)curve->span_ns : NAN;
	predictor->scale = curve->spec.scale;
	predictor->predict = predict;
	explain(predictor, curve, workload->pass_steps);
	return 0;
}
