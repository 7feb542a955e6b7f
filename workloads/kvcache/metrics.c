#include "workloads/kvcache/metrics.h"

#include "base/units.h"
#include "model/metrics/formulas.h"

#define NS_A_DAY 86400e9

static double spec_number(const struct evaluation *e, const char *path)
{
	return doc_number(evaluation_cell(e)->spec.whole, path);
}

static double hits_in(const struct evaluation *e, enum place place)
{
	auto_free char *path = xasprintf("work.kv_hits_%s", place_names[place]);

	return evaluation_tally(e, path);
}

/* NAN unless the tier of every hit is known. */
static double located_hits_in(struct evaluation *e, enum place place)
{
	double located = 0;

	for (enum place each = 0; each < PLACE_COUNT; each++)
		located += hits_in(e, each);
	/* Between two samples, the request in hand may have been counted in one and not the other.
	 */
	if (e->trial->has_worker && located != evaluation_tally(e, "work.kv_hits"))
		return evaluation_missing(e, "the blocks' pages were not located; see "
		                             "run.placement_hz and 'tierbench doctor'");
	if (!evaluation_cell(e)->store)
		SET_METHOD(e, "one page of each block was located");
	return hits_in(e, place) + (place == PLACE_SLOW ? hits_in(e, PLACE_POOL) : 0);
}

static double formula_tier_hits(struct evaluation *e, const struct metric *metric)
{
	return located_hits_in(e, metric->place) / evaluation_change(e, "work.lookups");
}

static double formula_wait(struct evaluation *e, UNUSED const struct metric *metric)
{
	const struct model_costs *costs = e->manifest->facts.costs;
	const double block_bytes =
		spec_number(e, "data.block_bytes") * spec_number(e, "data.scale");
	const double prefill = spec_number(e, "model.prefill_tokens_per_s"),
		     fast = spec_number(e, "model.fast_bytes_per_s"),
		     slow = spec_number(e, "model.slow_bytes_per_s"),
		     drive = costs ? costs->of[COST_SSD_READ_BANDWIDTH].value : NAN;
	double seconds = (evaluation_tally(e, "work.kv_tokens") -
	                  evaluation_tally(e, "work.kv_saved_tokens")) /
	                         prefill +
	                 block_bytes * (located_hits_in(e, PLACE_FAST) / fast +
	                                located_hits_in(e, PLACE_SLOW) / slow +
	                                located_hits_in(e, PLACE_SSD) / drive);

	SET_METHOD(e,
	           "modelled, assuming %s tokens computed per second, and blocks loaded at %.3g "
	           "GB/s from the fast tier, %.3g from the slow tier and %.3g from the drive",
	           units_count(prefill).text, fast / 1e9, slow / 1e9, drive / 1e9);
	return 1e9 * seconds / evaluation_change(e, "work.steps");
}

static double formula_load_rate(struct evaluation *e, UNUSED const struct metric *metric)
{
	double hits = evaluation_tally(e, "work.kv_hits");

	if (hits == 0)
		return evaluation_missing(e, "no request found a cached prefix");
	return 1e9 * hits * spec_number(e, "data.block_bytes") /
	       evaluation_tally(e, "work.kv_loading_ns");
}

/* It does not depend on how fast the requests were replayed, so it is real in the lab too. */
static double formula_life(struct evaluation *e, const struct metric *metric)
{
	const double trace_ns = evaluation_tally(e, "work.kv_trace_ns");
	const double written = evaluation_cell(e)->store
	                               ? evaluation_tally(e, "work.store_write_bytes")
	                               : formula_tiering_writes(e, metric);

	if (written == 0)
		return evaluation_missing(e, "nothing was written to the drive");
	if (trace_ns == 0)
		return evaluation_missing(e, "the trace has no timestamps");
	return formula_endurance_bytes(e) / (written * spec_number(e, "data.scale")) * trace_ns /
	       NS_A_DAY;
}

static const struct feature hits = { "Hits in the KV cache", "the workload is not a KV cache",
	                             "work.kv_blocks" },
			    loading = { "Loading a cached prefix", "the workload is not a KV cache",
	                                "work.kv_blocks" },
			    wear = { "The KV cache and the drive", "the workload is not a KV cache",
	                             "work.kv_blocks", "ssd_write_bytes waf_ssd" };

/* clang-format off */
#define TIER_HITS(name, title, better, tier, text) \
	{ name, title, UNIT_FRACTION, better, formula_tier_hits, .help = (text), .needs = &hits, .place = (tier) }
#define LOAD(name, title, q, text) \
	{ name, title, UNIT_NS, LOWER, formula_quantile, "load_histogram", text, true, &loading, .quantile = (q), .histogram = HISTOGRAM_LOAD }

const struct metric kv_metrics[] = {
	SHARE("kv_hit_share", "Hit share", HIGHER, "kv_hits", "lookups", hits, false,
	      "The share of requested blocks that were hits, meaning that they were in their request's longest cached prefix"),
	TIER_HITS("kv_fast_hit_share", "Hits in fast", HIGHER, PLACE_FAST, "The share of requested blocks that were hits in the fast tier"),
	TIER_HITS("kv_slow_hit_share", "Hits in slow", NEITHER, PLACE_SLOW,
	          "The share of requested blocks that were hits in the slow tier or the pool"),
	TIER_HITS("kv_ssd_hit_share", "Hits on the SSD", NEITHER, PLACE_SSD,
	          "The share of requested blocks that were hits on the SSD. The "
	          "fast, slow and SSD shares add up to kv_hit_share"),
	TALLY("kv_saved_tokens", "Tokens not computed", UNIT_COUNT, HIGHER, "kv_saved_tokens", hits,
	      "Prompt tokens that did not have to be computed again"),

	{ "kv_modelled_wait_ns", "Modelled wait", UNIT_NS, LOWER, formula_wait, .needs = &loading,
	  .help = "The modelled mean time for a request to load its cached prefix and "
	          "compute the rest of its prompt, with full-size blocks" },
	LOAD("kv_load_p50_ns", "Load P50", 0.5, "The median time to read and verify a cached prefix, among the requests that had one"),
	LOAD("kv_load_p99_ns", "Load P99", 0.99, "The 99th percentile of the time to read and verify a cached prefix"),
	{ "kv_load_bytes_per_s", "Load rate", UNIT_BYTES_PER_S, HIGHER, formula_load_rate, .needs = &loading, .timed = true,
	  .help = "Bytes of cached prefixes loaded per second of loading time" },

	{ "kv_drive_life_days", "Drive life", UNIT_DAYS, HIGHER, formula_life, .needs = &wear,
	  .help = "A projection of how long a new drive would last, with full-size blocks "
	          "and with requests arriving at their original pace" },
	TALLY("kv_drive_write_bytes", "The cache's own writes", UNIT_BYTES, LOWER, "store_write_bytes", wear,
	      "Bytes that a KV cache which manages its own tiers wrote to its file. They are part of ssd_write_bytes"),
	{ 0 },
};
/* clang-format on */
