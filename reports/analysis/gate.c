#include "reports/analysis/gate.h"

#include "model/metrics/app.h"

/* Any share of a baseline of 0 is 0, and one stray page is no regression. */
#define RATIO_MARGIN_MIN 0.001
#define FRACTION_MARGIN_MIN 0.0001

const char *const change_verdict_names[CHANGE_VERDICTS] = {
	"not-comparable", "worse", "better", "same", "inconclusive", "corrupt",
};

const struct schema change_verdict_schema = SCHEMA_ENUM(change_verdict_names);

/* clang-format off */
#define SCHEMA_OWNER struct move
const struct schema move_schema = SCHEMA(
	FIELD_POINTER("metric", metric, metric_name_schema), FIELD(before), FIELD(after),
	FIELD(change), FIELD_OF("verdict", verdict, change_verdict_schema));
#undef SCHEMA_OWNER
/* clang-format on */

static int check_metric(const char *name, struct error *err)
{
	auto_words struct words known = { 0 };

	for_each_metric(metric)
		if (metric->better != BETTER_NEITHER)
			words_add(&known, "%s", metric->name);
	if (words_contain(&known, name))
		return 0;
	if (!metric_find(name))
		return fail_unknown(err, "metric", name, &known);
	(void)fail_input(err,
	                 "%s cannot be a gated metric, because neither higher nor lower is better",
	                 name);
	return with_remedy(err, "see 'tierbench list metrics'");
}

struct gate gate_default(void)
{
	static const char *const headline[] = {
		"waf_system",       "waf_ssd",
		"tlb_flush_share",  "step_p99_ns",
		"access_p99_ns",    "lookups_per_s",
		"latency_ns",       "loaded_latency_ns",
		"storm_p99_ns",     "bandwidth_bytes_per_s",
		"ssd_bytes_per_s",  "ssd_read_p99_ns",
		"ssd_write_p99_ns", "kv_hit_share",
		"kv_load_p99_ns",
	};
	struct gate gate = { .is_default = true, .threshold = GATE_THRESHOLD_DEFAULT };

	for_each(name, headline, ARRAY_SIZE(headline))
		*APPEND(gate.metrics, gate.metric_count) = metric_find(*name);
	return gate;
}

int gate_init(struct gate *gate, const char *names, const char *threshold, struct error *err)
{
	auto_words struct words given = { 0 };

	*gate = names ? (struct gate){ .threshold = GATE_THRESHOLD_DEFAULT } : gate_default();
	if (names)
		words_split(&given, names, ',');
	for (size_t i = 0; i < given.count; i++) {
		auto_free struct metric *own =
			app_metric_of(&(struct app_metrics){ 0 }, given.items[i]);

		if (!own && check_metric(given.items[i], err) < 0)
			return with_place(err, "--gate");
		gate_add(gate, own ?: metric_find(given.items[i]));
	}
	if (threshold && units_parse_real(threshold, &gate->threshold, err) < 0)
		return with_place(err, "--threshold");
	if (gate->threshold >= 0 && (gate->threshold < 1 || strchr(threshold ?: "", '%')))
		return 0;
	(void)fail_input(err, "--threshold %.60s is ambiguous or negative", threshold ?: "");
	return with_remedy(err, "write it like 5%% or 0.05");
}

void gate_add(struct gate *gate, const struct metric *metric)
{
	if (!gate_names(gate, metric->name))
		*APPEND(gate->metrics, gate->metric_count) = metric_keep(metric);
}

/* Until now, one that --gate named has had no direction. */
static void take_from_summary(struct gate *gate, const struct summary *summary)
{
	for_each_metric_of(metric, summary)
	{
		if (!metric->is_app || metric->better == BETTER_NEITHER)
			continue;
		for_each(named, gate->metrics, gate->metric_count) {
			if (text_equal((*named)->name, metric->name)) {
				metric_release(*named);
				*named = metric_keep(metric);
			}
		}
		if (gate->is_default)
			gate_add(gate, metric);
	}
}

struct gate gate_of_summary(const struct summary *summary)
{
	struct gate gate = gate_default();

	take_from_summary(&gate, summary);
	return gate;
}

int gate_take_from_results(struct gate *gate, const struct results *results, struct error *err)
{
	for_each(result, results->items, results->count)
		take_from_summary(gate, &result->summary);
	for_each(named, gate->metrics, gate->metric_count) {
		if ((*named)->better != BETTER_NEITHER)
			continue;
		(void)fail_input(err,
		                 "--gate: no result has a metric %s that says whether higher or "
		                 "lower is better",
		                 (*named)->name);
		return with_remedy(err, "set the key better under [metric.%s] in the profile",
		                   (*named)->source);
	}
	return 0;
}

void gate_free(struct gate *gate)
{
	for_each(metric, gate->metrics, gate->metric_count)
		metric_release(*metric);
	free(gate->metrics);
}

bool gate_names(const struct gate *gate, const char *metric)
{
	for_each(named, gate->metrics, gate->metric_count)
		if (text_equal_nocase((*named)->name, metric))
			return true;
	return false;
}

bool gate_covers(const struct gate *gate, const struct summary_cell *cell,
                 const struct metric *metric)
{
	const struct summary_metric *figure = cell_metric(cell, metric->name);

	/* A probe's steps are of no fixed work, and it has no policy to flush or write for it. */
	if (gate->is_default && cell->facts.is_probe && !metric->needs &&
	    !text_after(metric->name, "access"))
		return false;
	return cell_is_valid(cell) && !isnan(figure->median) && !figure->emulated &&
	       gate_names(gate, metric->name);
}

double gate_margin(const struct gate *gate, const struct metric *metric, double baseline)
{
	double margin = gate->threshold * fabs(baseline);

	if (metric->unit == UNIT_RATIO)
		return fmax(margin, RATIO_MARGIN_MIN);
	return fmax(margin, metric->unit == UNIT_FRACTION ? FRACTION_MARGIN_MIN : 0);
}

enum change_verdict gate_verdict(const struct metric *metric, double low, double high,
                                 double margin)
{
	if (low > margin || high < -margin)
		return (low > 0) == (metric->better == BETTER_HIGHER) ? CHANGE_BETTER
		                                                      : CHANGE_WORSE;
	return low >= -margin && high <= margin ? CHANGE_SAME : CHANGE_INCONCLUSIVE;
}

struct move gate_judge(const struct gate *gate, const struct metric *metric, double before,
                       double after, double low, double high)
{
	return (struct move){ metric, before, after, (after - before) / fabs(before),
		              gate_verdict(metric, low, high, gate_margin(gate, metric, before)) };
}

struct range_of_change gate_possible_change(const struct metric *metric, double before, double low,
                                            double high)
{
	double most = metric->unit == UNIT_FRACTION ? fmax(1 - before, 0) : INFINITY;

	/* Not fmax() and fmin(), which would turn a missing bound into a figure. */
	return (struct range_of_change){ (low < -before && before >= 0 ? -before : low) /
		                                 fabs(before),
		                         (high > most ? most : high) / fabs(before) };
}
