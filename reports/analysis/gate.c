#include "reports/analysis/gate.h"

#include "base/option.h"

#define HEADLINE                                                                                   \
	"waf_system, waf_ssd, tlb_flush_share, step_p99_ns, access_p99_ns, lookups_per_s, "        \
	"latency_ns, "                                                                             \
	"loaded_latency_ns, storm_p99_ns, bandwidth_bytes_per_s, ssd_bytes_per_s, "                \
	"ssd_read_p99_ns, ssd_write_p99_ns"
#define THRESHOLD_DEFAULT 0.02
/* Any share of a baseline of 0 is 0, and one stray page is no regression. */
#define RATIO_MARGIN_MIN 0.001
#define FRACTION_MARGIN_MIN 0.0001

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
	(void)fail_input(err, "%s is better neither high nor low, so it cannot gate", name);
	return with_remedy(err, "see 'tierbench list metrics'");
}

int gate_init(struct gate *gate, const char *names, const char *threshold, struct error *err)
{
	auto_words struct words given = { 0 };

	*gate = (struct gate){ .is_default = !names, .threshold = THRESHOLD_DEFAULT };
	words_split(&given, names ?: HEADLINE, ',');
	for (size_t i = 0; i < given.count; i++) {
		if (check_metric(given.items[i], err) < 0)
			return with_place(err, "--gate");
		if (!words_contain(&gate->metrics, given.items[i]))
			words_add(&gate->metrics, "%s", metric_find(given.items[i])->name);
	}
	if (threshold && units_parse_real(threshold, &gate->threshold, err) < 0)
		return with_place(err, "--threshold");
	if (gate->threshold >= 0 && (gate->threshold < 1 || strchr(threshold ?: "", '%')))
		return 0;
	(void)fail_input(err, "--threshold %.60s is ambiguous or negative", threshold ?: "");
	return with_remedy(err, "write it like 5%% or 0.05");
}

void gate_free(struct gate *gate)
{
	words_free(&gate->metrics);
}

bool gate_is_emulated(const json_t *summary, const struct metric *metric)
{
	return metric->timed && doc_flag(summary, "platform.emulated");
}

bool gate_covers(const struct gate *gate, const json_t *summary, const json_t *cell,
                 const struct metric *metric)
{
	/* A probe's steps are of no fixed work, and it has no policy to flush or write for it. */
	if (gate->is_default && doc_flag(cell, "is_probe") && !metric->needs &&
	    !text_after(metric->name, "access"))
		return false;
	return summary_cell_valid(cell) && !isnan(summary_median(cell, metric->name)) &&
	       !gate_is_emulated(summary, metric) && words_contain(&gate->metrics, metric->name);
}

double gate_margin(const struct gate *gate, const struct metric *metric, double baseline)
{
	return fmax(gate->threshold * fabs(baseline), metric->unit == UNIT_RATIO ? RATIO_MARGIN_MIN
	                                              : metric->unit == UNIT_FRACTION
	                                                      ? FRACTION_MARGIN_MIN
	                                                      : 0);
}

const char *gate_verdict(const struct metric *metric, double low, double high, double margin)
{
	if (low > margin || high < -margin)
		return (low > 0) == (metric->better == BETTER_HIGHER) ? "better" : "worse";
	return low >= -margin && high <= margin ? "same" : "inconclusive";
}

struct label gate_change_label(double change)
{
	struct label label = { "n/a" };

	if (isfinite(change))
		snprintf(label.text, sizeof(label.text), fabs(change) < 10 ? "%+.1f%%" : "%+.0f%%",
		         100 * change);
	return label;
}
