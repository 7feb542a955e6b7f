#include "reports/analysis/fleet/fleet.h"

#include "reports/analysis/verdicts.h"

#define PEERS_MIN 4
#define OUTLIER_DEVIATIONS_MIN 3.5
#define OUTLIER_SHARE_MIN 0.05
#define NORMAL_FREEDOM 5000

static void judge_host(json_t *host, const json_t *run)
{
	const json_t *item;
	size_t i;

	doc_set_text(host, "verdict", "pass");
	if (doc_get(run, "problem")) {
		doc_set_text(host, "verdict", "missing");
		doc_set_text(host, "reason", "%s", doc_text(run, "problem"));
		return;
	}
	if (doc_flag(run, "corrupt"))
		verdict_worsen(host, VERDICT_FAIL, "%s", doc_text(run, "finding"));
	verdict_worsen(host, verdict_of(doc_get(run, "qualification")), "%s",
	               doc_text(run, "qualification.reason"));
	json_array_foreach(doc_get(run, "checks"), i, item)
		verdict_worsen(host, verdict_of(item), "%s",
		               doc_text(item, doc_get(item, "reason") ? "reason" : "name"));
	json_array_foreach(doc_get(run, "health"), i, item)
		if (verdict_of(item) == VERDICT_FAIL || doc_number(item, "new") > 0)
			verdict_worsen(host, verdict_of(item), "%s: %s", doc_text(item, "name"),
			               doc_text(item, "reason"));
	if (verdict_of(host) == VERDICT_FAIL || summary_exit_status(run) != STATUS_CANNOT_RUN)
		return;
	doc_set_text(host, "verdict", "error");
	doc_set_text(host, "reason", "the run is partial: %s", doc_text(run, "reason"));
	json_array_foreach(doc_get(run, "cells"), i, item)
		if (!doc_get(run, "reason") && !summary_cell_valid(item) &&
		    !text_equal(doc_text(item, "status"), "skipped"))
			doc_set_text(host, "reason", "%s is %s: %s", doc_text(item, "name"),
			             doc_text(item, "status"), doc_text(item, "reason"));
}

/* By its host name or, where it has none or shares it, by its folder. */
static void add_hosts(json_t *fleet, json_t *results, bool redacts)
{
	auto_json json_t *uses = json_object();
	json_t *run;
	size_t i;

	json_array_foreach(results, i, run) {
		const char *name = doc_text(run, "platform.hostname");

		json_object_set_new(
			uses, name,
			json_integer(json_integer_value(json_object_get(uses, name)) + 1));
	}
	json_array_foreach(results, i, run) {
		auto_json json_t *shown = redacts ? summary_redacted(run) : json_incref(run);
		const char *name = doc_text(run, "platform.hostname");
		json_t *host = doc_append_object(fleet, "hosts");

		if (redacts)
			doc_set_text(host, "name", "host %zu", i + 1);
		else if (*name && json_integer_value(json_object_get(uses, name)) == 1)
			doc_set_text(host, "name", "%s", name);
		else
			doc_set_text(host, "name", "%s", text_last_part(doc_text(run, "path")));
		doc_set_text(host, "kernel", "%s", doc_text(run, "platform.kernel"));
		judge_host(host, shown);
		if (redacts && doc_get(run, "problem"))
			doc_set_text(host, "reason", "it left no result");
		if (!redacts) {
			json_object_set(host, "path", doc_get(run, "path"));
			json_object_set(host, "link", doc_get(run, "link"));
		}
		doc_array(host, "outliers");
	}
}

/* Sizes may differ where no figure is compared, as integrity's does with the free memory. */
static const char *workload_of(const json_t *run, const json_t *cell, const struct gate *gate)
{
	for (size_t m = 0; m < gate->metrics.count; m++)
		if (gate_covers(gate, run, cell, metric_find(gate->metrics.items[m])))
			return doc_text(cell, "workload_id");
	return "";
}

/* Maps each cell's key, and then each kind of workload under it, to the hosts that ran that. */
static json_t *group_cells(json_t *results, const struct gate *gate)
{
	json_t *groups = json_object(), *run, *cell;
	size_t i, c;

	json_array_foreach(results, i, run) {
		json_array_foreach(doc_get(run, "cells"), c, cell) {
			auto_free char *key = results_cell_key(cell, true);
			auto_free char *kind = xasprintf("%s %d", workload_of(run, cell, gate),
			                                 doc_flag(run, "platform.emulated"));

			if (summary_cell_valid(cell))
				json_array_append_new(
					doc_array(doc_object(groups, key), kind),
					json_pack("{sIsO}", "host", (json_int_t)i, "cell", cell));
		}
	}
	return groups;
}

static void add_figure(json_t *fleet, json_t *results, const json_t *members,
                       const struct gate *gate, const struct metric *metric)
{
	json_t *figure = NULL, *member;
	size_t i;

	json_array_foreach(members, i, member) {
		const json_t *cell = doc_get(member, "cell");
		CLEANUP(sample_free) struct sample trials = results_values(cell, metric->name);

		if (!gate_covers(gate, json_array_get(results, doc_count(member, "host")), cell,
		                 metric))
			continue;
		if (!figure) {
			auto_free char *name = results_cell_name(cell);

			figure = doc_append_object(fleet, "figures");
			doc_set_text(figure, "name", "%s", name);
			doc_set_text(figure, "metric", "%s", metric->name);
		}
		json_array_append(doc_array(figure, "hosts"), doc_get(member, "host"));
		json_array_append_new(doc_array(figure, "values"),
		                      doc_new_number(summary_median(cell, metric->name)));
		if (trials.count > 1)
			json_array_append_new(doc_array(figure, "spreads"),
			                      doc_new_number(sqrt(stats_estimate(&trials).variance *
			                                          (double)trials.count)));
	}
}

static bool has_figure(const json_t *cell, const char *metric)
{
	return metric ? !isnan(summary_median(cell, metric))
	              : doc_flag(cell, "acted") || !json_object_size(doc_get(cell, "knobs"));
}

/* `metric` is NULL for whether the policy acted. */
static void doubt_those_without(json_t *fleet, const json_t *members, const char *metric,
                                const char *name)
{
	const json_t *member;
	size_t i, count = 0;

	json_array_foreach(members, i, member)
		count += has_figure(doc_get(member, "cell"), metric);
	json_array_foreach(members, i, member) {
		json_t *host = json_array_get(doc_get(fleet, "hosts"), doc_count(member, "host"));

		if (2 * count > json_array_size(members) &&
		    !has_figure(doc_get(member, "cell"), metric) &&
		    !text_equal(doc_text(host, "verdict"), "error"))
			verdict_worsen(host, VERDICT_NOT_JUDGED, "unlike on most hosts, %s %s%s",
			               name, metric ? "has no " : "did nothing", metric ?: "");
	}
}

/* A host is held to the workload that most ran, as figures of another say nothing of it. */
static void add_figures(json_t *fleet, json_t *results, const struct gate *gate)
{
	auto_json json_t *groups = group_cells(results, gate);
	json_t *kinds, *members, *member;
	const char *key, *kind;
	size_t i;

	json_object_foreach(groups, key, kinds) {
		auto_free bool *has_run = xcalloc(json_array_size(results), sizeof(bool));
		auto_free char *name = NULL;
		json_t *most = NULL;

		json_object_foreach(kinds, kind, members)
			most = json_array_size(members) > json_array_size(most) ? members : most;
		json_array_foreach(most, i, member)
			has_run[doc_count(member, "host")] = true;
		name = results_cell_name(doc_get(json_array_get(most, 0), "cell"));
		/* A host whose card is gone skips the cells that need it, and must not pass for
		 * that. */
		json_array_foreach(doc_get(fleet, "hosts"), i, member)
			if (!has_run[i] && 2 * json_array_size(most) >= json_array_size(results) &&
			    !text_equal(doc_text(member, "verdict"), "missing") &&
			    !text_equal(doc_text(member, "verdict"), "error"))
				verdict_worsen(member, VERDICT_NOT_JUDGED,
				               "it lacks %s, or ran another workload as that than "
				               "most hosts did",
				               name);
		doubt_those_without(fleet, most, NULL, name);
		for (size_t m = 0; m < gate->metrics.count; m++) {
			doubt_those_without(fleet, most, gate->metrics.items[m], name);
			add_figure(fleet, results, most, gate, metric_find(gate->metrics.items[m]));
		}
	}
}

static json_t *describe(const json_t *fleet, const json_t *figure, size_t at)
{
	json_t *host = json_array_get(doc_get(fleet, "hosts"),
	                              doc_count_at(doc_get(figure, "hosts"), at)),
	       *entry = json_object();
	double value = doc_number(json_array_get(doc_get(figure, "values"), at), ""),
	       median = doc_number(figure, "median");

	json_object_set(entry, "host", doc_get(host, "name"));
	json_object_set(entry, "name", doc_get(figure, "name"));
	json_object_set(entry, "metric", doc_get(figure, "metric"));
	doc_set_number(entry, "value", value);
	doc_set_number(entry, "median", median);
	doc_set_number(entry, "change", (value - median) / fabs(median));
	return entry;
}

/* A few hosts may agree by luck, so their spread is taken to be no less than one host's trials'. */
static void find_outliers(json_t *fleet, json_t *figure, const struct gate *gate, double deviations)
{
	const struct metric *metric = metric_find(doc_text(figure, "metric"));
	CLEANUP(sample_free) struct sample values = sample_from_json(doc_get(figure, "values"));
	CLEANUP(sample_free) struct sample spreads = sample_from_json(doc_get(figure, "spreads"));
	double median = sample_median(&values);
	double limit = fmax(
		deviations * fmax(stats_robust_deviation(&values, median), sample_median(&spreads)),
		fmax(OUTLIER_SHARE_MIN * fabs(median), gate_margin(gate, metric, median)));

	json_object_del(figure, "spreads");
	doc_set_number(figure, "median", median);
	for (size_t i = 0; values.count >= PEERS_MIN && i < values.count; i++) {
		double gap = doc_number(json_array_get(doc_get(figure, "values"), i), "") - median;
		json_t *outlier;

		if (fabs(gap) <= limit)
			continue;
		outlier = describe(fleet, figure, i);
		doc_set_text(outlier, "verdict", "%s", gate_verdict(metric, gap, gap, 0));
		json_array_append(doc_get(json_array_get(doc_get(fleet, "hosts"),
		                                         doc_count_at(doc_get(figure, "hosts"), i)),
		                          "outliers"),
		                  outlier);
		json_array_append_new(doc_get(fleet, "outliers"), outlier);
	}
}

/* A synchronous job goes no faster than its slowest host, and waits for every host's slow steps. */
static void find_straggler(json_t *fleet, const json_t *figure)
{
	const json_t *values = doc_get(figure, "values");
	bool is_rate = text_equal(doc_text(figure, "metric"), "lookups_per_s");
	size_t worst = 0;

	if (json_array_size(values) < 2 ||
	    !(is_rate || text_equal(doc_text(figure, "metric"), "step_p99_ns")))
		return;
	for (size_t i = 1; i < json_array_size(values); i++)
		if ((json_number_value(json_array_get(values, i)) <
		     json_number_value(json_array_get(values, worst))) == is_rate)
			worst = i;
	json_array_append_new(doc_get(fleet, "stragglers"), describe(fleet, figure, worst));
}

static void conclude(json_t *fleet)
{
	static const char *const verdicts[][2] = {
		{ "pass", "passed" },           { "warn", "passed with warnings" },
		{ "not-judged", "not judged" }, { "fail", "failed" },
		{ "error", "did not finish" },  { "missing", "gave no result" }
	};
	json_t *counts = doc_object(fleet, "counts"), *item;
	auto_free char *text = NULL;
	size_t i, odd = 0;

	json_array_foreach(doc_get(fleet, "hosts"), i, item) {
		doc_add_count(counts, doc_text(item, "verdict"), 1);
		odd += json_array_size(doc_get(item, "outliers")) > 0;
	}
	for (size_t v = 0; v < ARRAY_SIZE(verdicts); v++)
		if (doc_count(counts, verdicts[v][0]))
			text_append(&text, ", ", "%.0f %s", doc_number(counts, verdicts[v][0]),
			            verdicts[v][1]);
	if (odd)
		text_append(&text, ". ", "%zu %s from the fleet", odd,
		            odd == 1 ? "stands out" : "stand out");
	doc_set_text(fleet, "finding", "Of %zu hosts, %s.", i, text ?: "none");
	doc_set_text(fleet, "verdict", "%s",
	             doc_count(counts, "fail") + doc_count(counts, "error") +
	                             doc_count(counts, "missing")
	                     ? "fail"
	             : doc_count(counts, "not-judged")  ? "not-judged"
	             : doc_count(counts, "warn") || odd ? "warn"
	                                                : "pass");
}

json_t *fleet_build(json_t *results, const struct gate *gate, bool redacts)
{
	json_t *fleet = json_pack("{sisnsns[]s[]s[]s[]}", "format", 1, "verdict", "finding",
	                          "hosts", "outliers", "stragglers", "figures"),
	       *figure;
	double tests, deviations;
	size_t i;

	add_hosts(fleet, results, redacts);
	add_figures(fleet, results, gate);
	tests = (double)(json_array_size(results) *
	                 MAX(json_array_size(doc_get(fleet, "figures")), 1));
	deviations =
		fmax(OUTLIER_DEVIATIONS_MIN, stats_t_critical(GATE_ALPHA / tests, NORMAL_FREEDOM));
	json_array_foreach(doc_get(fleet, "figures"), i, figure) {
		find_outliers(fleet, figure, gate, deviations);
		find_straggler(fleet, figure);
	}
	conclude(fleet);
	return fleet;
}
