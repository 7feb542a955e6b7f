#include "model/validity/evidence.h"

#include "model/metrics/metric.h"
#include "sys/knob.h"

#define WORKER_BYTES (4.0 * MIB)
#define DRIFT_NOISE_BYTES (24.0 * MIB)

static bool is_on(const json_t *readings, const char *name)
{
	return knob_holds(knob_find(name), json_string_value(doc_get(readings, name)), "y");
}

struct evidence evidence_of(const struct manifest *manifest, const struct trial *trial)
{
	const struct cell_facts *cell = &manifest->cells[trial->cell].facts;
	const struct trial_readings *readings = &trial->readings;
	const json_t *in_force = doc_get(trial->knobs, "demotion_enabled")
	                                 ? trial->knobs
	                                 : manifest->facts.platform.knobs;
	struct evidence e = {
		.manifest = manifest,
		.tiers = &manifest->facts.tiers,
		.planned = &manifest->cells[trial->cell],
		.cell = cell,
		.trial = trial,
		.start = readings->start,
		.begin = readings->begin,
		.end = readings->end,
		.is_foreign = !trial->has_warmup,
		.mechanisms = { .placement = cell->placement,
		                .controllers = cell->controllers,
		                .store = cell->store,
		                .weights = cell->weights,
		                .demotes = is_on(in_force, "demotion_enabled"),
		                .start = readings->start,
		                .begin = readings->begin,
		                .end = readings->end },
	};

	for_each_tier(tier) {
		e.mechanisms.bytes[tier] = cell->bytes[tier];
		e.mechanisms.node_counts[tier] = e.tiers->nodes[tier].count;
	}
	return e;
}

double evidence_needs(struct evidence *e, double value)
{
	e->is_lacking |= isnan(value);
	return value;
}

double evidence_over_trial(struct evidence *e, const char *metric)
{
	return evidence_needs(e, metric_over(metric, e->manifest, e->start, e->end));
}

double evidence_over_window(struct evidence *e, const char *metric)
{
	return evidence_needs(e, metric_over(metric, e->manifest, e->begin, e->end));
}

double evidence_change(struct evidence *e, const char *path)
{
	return evidence_needs(e, doc_number(e->end, path) - doc_number(e->begin, path));
}

const char *evidence_knob(const struct evidence *e, const char *name)
{
	return json_string_value(json_object_get(e->trial->knobs, name));
}

bool evidence_knob_is_on(const struct evidence *e, const char *name)
{
	return is_on(e->trial->knobs, name);
}

unsigned long evidence_balancing(const struct evidence *e)
{
	return strtoul(evidence_knob(e, "numa_balancing") ?: "0", NULL, 10);
}

double evidence_drift_bytes(struct evidence *e, enum tier tier)
{
	double bytes = e->trial->tiers_after.bytes[tier] - e->trial->tiers.bytes[tier];

	e->is_lacking |= e->tiers->held[tier] && isnan(bytes);
	return isnan(bytes) ? 0 : bytes;
}

bool evidence_is_drift(double bytes, double tolerance, uint64_t of_bytes)
{
	return fabs(bytes) > fmax(tolerance * (double)of_bytes, DRIFT_NOISE_BYTES);
}

static double pages_on(const json_t *reading, const struct node_ids *nodes)
{
	double pages = 0;

	for_each(node, nodes->items, nodes->count)
		pages += reading_pages_on(reading, *node);
	return pages;
}

struct spread evidence_spread(struct evidence *e, const json_t *reading)
{
	static const char *const resident[TIER_COUNT] = { "resident_fast_bytes",
		                                          "resident_slow_bytes",
		                                          "resident_pool_bytes" };
	double bytes = doc_number(reading, "residency.bytes");
	double sampled = evidence_needs(e, doc_number(reading, "residency.sampled"));
	double nowhere = doc_number(reading, "residency.untouched") +
	                 doc_number(reading, "residency.unknown");
	struct spread spread = {
		.bytes = bytes,
		.swapped = doc_number(reading, "residency.swapped") / sampled,
		.closed = pages_on(reading, &e->tiers->closed_nodes) / sampled,
		.elsewhere = 1,
		.excused = e->is_foreign ? WORKER_BYTES / bytes : 0,
	};

	for_each_tier(tier) {
		spread.of[tier] =
			metric_over(resident[tier], e->manifest, reading, reading) / bytes;
		spread.elsewhere -= spread.of[tier];
	}
	spread.elsewhere -= spread.swapped + spread.closed + nowhere / sampled;
	return spread;
}
