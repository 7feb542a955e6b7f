/* Says in a sentence what a run found, ranking policies only where their trials tell them apart. */
#include "base/text.h"
#include "reports/analysis/stats.h"
#include "reports/analysis/summary.h"

#define SIGNIFICANCE 0.05 /* over all pairs of a group together */
#define SMALLEST_GAP 0.02

/* A finding is about the first of these that orders a group's cells, or else that all have. */
static const struct topic {
	const char *metric, *best, *unit;
	bool last_resort;
} topics[] = {
	{ "waf_system", "wrote least",
	  " bytes of physical writes for each byte that the workload wrote" },
	{ "lookups_per_s", "ran fastest", " lookups a second" },
	{ "ssd_refill_bytes_per_lookup", "read back least",
	  " read back from the SSD for each lookup", true },
	{ "swap_out_bytes", "swapped least", " swapped out", true },
};

/* The valid cells of one workload and sweep point, best first. */
struct ranking {
	const struct topic *topic;
	const struct metric *metric;
	const json_t **cells;
	size_t count;
};

static double median_at(const struct ranking *ranking, size_t i)
{
	return summary_median(ranking->cells[i], ranking->metric->name);
}

static bool has_topic(const struct ranking *ranking, const struct topic *topic)
{
	for (size_t i = 0; i < ranking->count; i++)
		if (isnan(summary_median(ranking->cells[i], topic->metric)) ||
		    doc_flag(summary_metric(ranking->cells[i], topic->metric), "emulated"))
			return false;
	return ranking->count;
}

static int best_first(const void *a, const void *b, void *context)
{
	const struct metric *metric = context;
	double x = summary_median(*(const json_t *const *)a, metric->name),
	       y = summary_median(*(const json_t *const *)b, metric->name);

	return ((x > y) - (x < y)) * (metric->better == BETTER_HIGHER ? -1 : 1);
}

static bool distinct(const struct ranking *ranking, size_t i, size_t j)
{
	CLEANUP(sample_free)
	struct sample a = sample_from_json(
		doc_get(summary_metric(ranking->cells[i], ranking->metric->name), "values"));
	CLEANUP(sample_free)
	struct sample b = sample_from_json(
		doc_get(summary_metric(ranking->cells[j], ranking->metric->name), "values"));
	double pairs = (double)(ranking->count * (ranking->count - 1)) / 2;
	double x = median_at(ranking, i), y = median_at(ranking, j);

	return stats_welch_p(&a, &b) < SIGNIFICANCE / pairs &&
	       fabs(x - y) > SMALLEST_GAP * fmin(x, y);
}

/* The end of the tier that starts at `first`: all before it are distinct from all after it. */
static size_t tier_end(const struct ranking *ranking, size_t first)
{
	size_t end = first + 1;

	for (size_t i = first; i < end; i++)
		for (size_t j = end; j < ranking->count; j++)
			if (!distinct(ranking, i, j))
				end = j + 1;
	return end;
}

/* "a, b and c", as "2.5 under a" if `with_values`. */
static char *list_cells(const struct ranking *ranking, size_t first, size_t end, bool with_values)
{
	char *text = NULL;

	for (size_t i = first; i < end; i++)
		text_append(&text, i + 1 == end ? " and " : ", ", "%s%s%s",
		            with_values ? metric_label(ranking->metric, median_at(ranking, i)).text
		                        : "",
		            with_values ? " under " : "", doc_text(ranking->cells[i], "policy"));
	return text;
}

static char *range_text(const struct metric *metric, double a, double b)
{
	struct label low = metric_label(metric, fmin(a, b)),
		     high = metric_label(metric, fmax(a, b));

	return text_equal(low.text, high.text) ? xstrdup(low.text)
	                                       : xasprintf("%s to %s", low.text, high.text);
}

/* Even where no order holds overall, some pairs may be told apart. NULL if none can. */
static char *distinct_pairs(const struct ranking *ranking)
{
	char *text = NULL;

	for (size_t i = 0; i < ranking->count; i++)
		for (size_t j = i + 1; j < ranking->count; j++)
			if (distinct(ranking, i, j))
				text_append(&text, ", and ", "%s's lead over %s",
				            doc_text(ranking->cells[i], "policy"),
				            doc_text(ranking->cells[j], "policy"));
	return text;
}

static char *sentence(const struct ranking *ranking)
{
	size_t leaders = tier_end(ranking, 0);
	auto_free char *names = list_cells(ranking, 0, leaders, false);
	auto_free char *rest = list_cells(ranking, leaders, ranking->count, true);
	auto_free char *range =
		range_text(ranking->metric, median_at(ranking, 0), median_at(ranking, leaders - 1));
	auto_free char *pairs = rest ? NULL : distinct_pairs(ranking);
	const char *unit = ranking->topic->unit;
	bool repeated = true;

	for (size_t i = 0; i < ranking->count; i++)
		repeated &= doc_count(ranking->cells[i], "trials") > 1;
	if (ranking->count == 1)
		return xasprintf("Under the %s policy: %s%s.", names, range, unit);
	if (rest)
		return xasprintf("%s %s%s: %s%s, against %s.", names, ranking->topic->best,
		                 leaders > 1 ? ", within the noise of each other" : "", range, unit,
		                 rest);
	if (pairs)
		return xasprintf("%s gave %s%s; beyond the noise is only %s.", names, range, unit,
		                 pairs);
	return xasprintf("%s gave %s%s; %s.", names, range, unit,
	                 repeated ? "their differences are within the noise, so they are not ranked"
	                          : "one trial is too few to rank them");
}

static json_t *describe(const struct ranking *ranking)
{
	json_t *finding = json_object(), *tiers = doc_array(finding, "ranking");
	auto_free char *text = sentence(ranking);
	auto_free char *unsettled = NULL;

	for (size_t first = 0, end; first < ranking->count; first = end) {
		json_t *tier = json_array();

		end = tier_end(ranking, first);
		for (size_t i = first; i < end; i++) {
			json_array_append(tier, doc_get(ranking->cells[i], "policy"));
			if (!doc_flag(ranking->cells[i], "settled"))
				text_append(&unsettled, ", ", "%s",
				            doc_text(ranking->cells[i], "policy"));
		}
		json_array_append_new(tiers, tier);
	}
	if (json_array_size(tiers) > 1 &&
	    tier_end(ranking, tier_end(ranking, 0)) > tier_end(ranking, 0) + 1) {
		auto_free char *tied = list_cells(ranking, tier_end(ranking, 0),
		                                  tier_end(ranking, tier_end(ranking, 0)), false);

		text_append(&text, " ", "The noise leaves %s unranked.", tied);
	}
	if (unsettled)
		text_append(&text, " ", "Traffic had not settled under %s.", unsettled);
	doc_set_text(finding, "metric", "%s", ranking->metric->name);
	doc_set_text(finding, "text", "%s", text);
	return finding;
}

static json_t *rank_by(struct ranking *ranking, const struct topic *topic)
{
	ranking->topic = topic;
	ranking->metric = metric_find(topic->metric);
	qsort_r(ranking->cells, ranking->count, sizeof(*ranking->cells), best_first,
	        (void *)ranking->metric);
	return describe(ranking);
}

static bool has_order(const json_t *finding)
{
	return json_array_size(doc_get(finding, "ranking")) > 1;
}

/* Policies that tie on writes, as all do when the tables fit, may still differ in speed. */
static json_t *prefer_order(json_t *tied, json_t *next)
{
	if (tied && !has_order(next)) {
		json_decref(next);
		return tied;
	}
	if (tied)
		doc_set_text(next, "text", "%s They wrote the same, within the noise.",
		             doc_text(next, "text"));
	json_decref(tied);
	return next;
}

static json_t *find_in_group(const json_t *cells, size_t first, size_t end)
{
	auto_free const json_t **valid = xcalloc(end - first, sizeof(*valid));
	struct ranking ranking = { .cells = valid };
	const json_t *leader = json_array_get(cells, first);
	json_t *finding = NULL;

	for (size_t i = first; i < end; i++)
		if (summary_cell_valid(json_array_get(cells, i)))
			valid[ranking.count++] = json_array_get(cells, i);
	for (size_t i = 0; i < ARRAY_SIZE(topics) && !has_order(finding); i++)
		if (has_topic(&ranking, &topics[i]) && !(finding && topics[i].last_resort))
			finding = prefer_order(finding, rank_by(&ranking, &topics[i]));
	if (!finding)
		finding = json_pack("{ss}", "text",
		                    ranking.count ? "There is no figure to compare."
		                                  : "No cell gave a valid result.");
	json_object_set(finding, "workload", doc_get(leader, "workload"));
	json_object_set(finding, "params", doc_get(leader, "params"));
	/* A cell's name is its policy, and then what its group has in common. */
	doc_set_text(
		finding, "name", "%s",
		text_after(text_after(doc_text(leader, "name"), doc_text(leader, "policy")) ?: "",
	                   ", ")
			?: "");
	return finding;
}

/* With several groups, the headline is the span of the first topic that any of them has. */
static char *span_sentence(const json_t *summary)
{
	for (const struct topic *topic = topics; topic < topics + ARRAY_SIZE(topics); topic++) {
		const json_t *low = NULL, *high = NULL, *cell;
		auto_free char *range = NULL;
		size_t i;

		json_array_foreach(doc_get(summary, "cells"), i, cell) {
			double value = summary_median(cell, topic->metric);

			if (!summary_cell_valid(cell) || isnan(value) ||
			    doc_flag(summary_metric(cell, topic->metric), "emulated"))
				continue;
			low = !low || value < summary_median(low, topic->metric) ? cell : low;
			high = !high || value > summary_median(high, topic->metric) ? cell : high;
		}
		if (!low)
			continue;
		range = range_text(metric_find(topic->metric), summary_median(low, topic->metric),
		                   summary_median(high, topic->metric));
		return xasprintf("Over %zu workloads or sweep points: %s%s.",
		                 json_array_size(doc_get(summary, "findings")), range, topic->unit);
	}
	return xstrdup("No cell gave a valid result.");
}

static void append_span(char **text, const json_t *summary, const char *name, const char *what)
{
	double low = NAN, high = NAN;
	auto_free char *range = NULL;
	const json_t *cell;
	size_t i;

	json_array_foreach(doc_get(summary, "cells"), i, cell) {
		if (!summary_cell_valid(cell) || doc_flag(summary_metric(cell, name), "emulated"))
			continue;
		low = fmin(low, summary_median(cell, name));
		high = fmax(high, summary_median(cell, name));
	}
	range = range_text(metric_find(name), low, high);
	if (!isnan(low))
		text_append(text, "; ", "%s %s", what, range);
}

static char *probe_sentence(const json_t *summary)
{
	static const char *const spans[][2] = {
		{ "latency_ns", "idle latency" },
		{ "bandwidth_bytes_per_s", "bandwidth" },
		{ "loaded_latency_ns", "latency at full load" },
		{ "storm_p99_ns", "P99 in a migration storm" },
		{ "verified_bytes", "no mismatch in" },
		{ "ssd_bytes_per_s", "the drive's throughput" },
		{ "smart_ratio", "SMART's count over a known amount" },
	};
	auto_free char *text = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(spans); i++)
		append_span(&text, summary, spans[i][0], spans[i][1]);
	return text ? xasprintf("Measured: %s.", text)
	            : xstrdup("No probe gave a figure that speaks of hardware.");
}

static char *headline_of(const json_t *summary)
{
	const json_t *findings = doc_get(summary, "findings");

	if (doc_get(summary, "qualification"))
		return summary_qualification_headline(summary);
	if (doc_flag(summary, "corrupt"))
		return xasprintf("Data was corrupted. %s.", doc_text(summary, "corruption"));
	if (summary_only_probes(summary))
		return probe_sentence(summary);
	if (json_array_size(findings) == 1)
		return xstrdup(doc_text(json_array_get(findings, 0), "text"));
	return span_sentence(summary);
}

void summary_add_findings(json_t *summary)
{
	const json_t *cells = doc_get(summary, "cells");
	json_t *findings = doc_array(summary, "findings");
	auto_free char *faults = summary_health_headline(summary);
	auto_free char *headline = NULL;

	for (size_t first = 0; first < json_array_size(cells);
	     first = summary_group_end(cells, first))
		json_array_append_new(findings,
		                      find_in_group(cells, first, summary_group_end(cells, first)));
	headline = headline_of(summary);
	/* A qualification may have given the fault as its reason already. */
	if (faults && !strstr(headline, faults))
		text_append(&headline, " ", "Hardware faults: %s", faults);
	doc_set_text(summary, "finding", "%s", headline);
}
