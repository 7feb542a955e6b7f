/* Judges a profile's checks against each cell's median. */
#include "base/text.h"
#include "reports/analysis/summary.h"
#include "reports/analysis/verdicts.h"

static bool matches(const json_t *check, const json_t *cell, const char *key)
{
	return !doc_get(check, key) || text_equal_nocase(doc_text(check, key), doc_text(cell, key));
}

/* A policy that cannot run here is passed over, but a node that was not probed is not. */
static bool covers(const json_t *check, const json_t *cell)
{
	if (doc_get(check, "nodes") &&
	    !(doc_flag(cell, "pair.is_local") &&
	      doc_flag(cell, "pair.is_slow") == text_equal(doc_text(check, "nodes"), "slow")))
		return false;
	return matches(check, cell, "policy") && matches(check, cell, "workload") &&
	       (doc_get(cell, "pair") || !text_equal(doc_text(cell, "status"), "skipped"));
}

/* Why a cell's figure cannot be judged, or NULL. */
static const char *obstacle_in(const json_t *cell, const json_t *entry)
{
	if (!summary_cell_valid(cell))
		return doc_text(cell, "reason");
	if (isnan(doc_number(entry, "median")))
		return doc_text(entry, "reason");
	return doc_flag(entry, "emulated") ? "the time is emulated" : NULL;
}

/* The same probe on its CPUs' own node, or the same workload placed in the fast tier. */
static const json_t *dram_cell(const json_t *summary, const json_t *cell)
{
	auto_json json_t *params = json_deep_copy(doc_get(cell, "params"));
	const json_t *other;
	size_t i;

	if (doc_get(cell, "pair"))
		json_object_set(params, "workload.memory_node", doc_get(cell, "pair.cpu_node"));
	json_array_foreach(doc_get(summary, "cells"), i, other)
		if (json_equal(doc_get(other, "workload"), doc_get(cell, "workload")) &&
		    json_equal(doc_get(other, "params"), params) &&
		    (doc_get(cell, "pair")
		             ? json_equal(doc_get(other, "policy"), doc_get(cell, "policy"))
		             : text_equal(doc_text(other, "placement"), "fast")))
			return other;
	return NULL;
}

static double dram_figure(const json_t *summary, const json_t *cell, const struct metric *metric,
                          json_t *result)
{
	const json_t *dram = dram_cell(summary, cell), *entry = summary_metric(dram, metric->name);

	if (!dram)
		verdict_worsen(result, VERDICT_NOT_JUDGED,
		               "the run has no such cell on local DRAM; %s",
		               doc_get(cell, "pair") ? "set its memory_node to all"
		                                     : "add the policy fast-only");
	else if (obstacle_in(dram, entry))
		verdict_worsen(result, VERDICT_NOT_JUDGED, "on local DRAM, %s",
		               obstacle_in(dram, entry));
	else if (doc_flag(entry, "lower_bound") || doc_number(entry, "median") == 0)
		verdict_worsen(result, VERDICT_NOT_JUDGED,
		               "the figure on local DRAM is 0 or only a lower bound");
	return doc_number(entry, "median");
}

static double firmware_figure(const json_t *summary, const json_t *cell,
                              const struct metric *metric, json_t *result)
{
	double figure = doc_number(summary_node(summary, doc_get(cell, "pair.memory_node")),
	                           metric->unit == UNIT_NS ? "firmware_latency_ns"
	                                                   : "firmware_bandwidth_bytes_per_s");

	if (!doc_flag(cell, "pair.is_local"))
		verdict_worsen(result, VERDICT_NOT_JUDGED,
		               "firmware speaks only of a node as probed from its nearest CPUs");
	else if (!(figure > 0))
		verdict_worsen(result, VERDICT_NOT_JUDGED,
		               "the firmware advertises no such figure");
	return figure;
}

struct label summary_check_label(const json_t *check, double value)
{
	const struct metric *metric = metric_find(doc_text(check, "metric"));
	struct label label;

	if (metric && (!doc_get(check, "relative_to") || isnan(value)))
		return metric_label(metric, value);
	snprintf(label.text, sizeof(label.text), "%.40s×", units_number(value).text);
	return label;
}

/* How far inside the nearer limit the value is, as a share of that limit. */
static double margin_of(double value, double min, double max)
{
	return fmin(min != 0 ? (value - min) / fabs(min) : NAN,
	            max != 0 ? (max - value) / fabs(max) : NAN);
}

static void apply_limits(const json_t *check, enum verdict verdict, bool is_lower_bound,
                         json_t *result)
{
	double value = doc_number(result, "value");
	double min = doc_number(check, verdict == VERDICT_FAIL ? "min" : "warn_min"),
	       max = doc_number(check, verdict == VERDICT_FAIL ? "max" : "warn_max");
	const char *basis = !doc_get(check, "relative_to") ? ""
	                    : text_equal(doc_text(check, "relative_to"), "dram")
	                            ? " local DRAM's"
	                            : " the firmware's";

	if (is_lower_bound && !(value > max) && (!isnan(max) || value < min))
		verdict_worsen(result, VERDICT_NOT_JUDGED, "the figure is only a lower bound");
	else if (value < min || value > max)
		verdict_worsen(result, verdict, "%s is %s%s, %s %s", doc_text(check, "metric"),
		               summary_check_label(check, value).text, basis,
		               value < min ? "below" : "above",
		               summary_check_label(check, value < min ? min : max).text);
	if (isnan(doc_number(result, "margin")))
		doc_set_number(result, "margin", margin_of(value, min, max));
}

/* A verdict on hardware must not rest on a time that is not the memory's own. */
static void doubt(const json_t *summary, const json_t *cell, const struct metric *metric,
                  json_t *result)
{
	bool is_bad = verdict_of(result) == VERDICT_FAIL;
	const char *why = doc_text(cell, is_bad ? "flags.busy" : "flags.cached");

	if (is_bad && !*why)
		why = doc_text(cell, metric->unit == UNIT_NS ? "flags.few_huge_pages"
		                                             : "flags.unsaturated");
	if (is_bad && !*why && json_array_size(doc_get(summary, "tiers.fast_nodes")) > 1 &&
	    json_is_null(
		    doc_get(summary_node(summary, doc_get(cell, "pair.memory_node")), "socket")))
		why = "nothing says that these are its nearest CPUs; name their node with "
		      "tiers.fast_nodes";
	if (!*why)
		return;
	if (is_bad)
		doc_set_text(result, "reason", "%s, but %s", doc_text(result, "reason"), why);
	else
		doc_set_text(result, "reason", "%s", why);
	doc_set_text(result, "verdict", "not-judged");
}

static void judge(const json_t *summary, const json_t *check, const json_t *cell, json_t *result)
{
	const struct metric *metric = metric_find(doc_text(check, "metric"));
	const json_t *entry = summary_metric(cell, doc_text(check, "metric"));
	const char *obstacle =
		metric ? obstacle_in(cell, entry) : "this version has no such metric";
	double value = doc_number(entry, "median");

	if (obstacle)
		verdict_worsen(result, VERDICT_NOT_JUDGED, "%s", obstacle);
	if (metric && doc_get(check, "relative_to")) {
		double reference = text_equal(doc_text(check, "relative_to"), "dram")
		                           ? dram_figure(summary, cell, metric, result)
		                           : firmware_figure(summary, cell, metric, result);

		doc_set_number(result, "reference", reference);
		value = verdict_of(result) ? NAN : value / reference;
	}
	doc_set_number(result, "value", value);
	if (verdict_of(result))
		return;
	apply_limits(check, VERDICT_FAIL, doc_flag(entry, "lower_bound"), result);
	apply_limits(check, VERDICT_WARN, doc_flag(entry, "lower_bound"), result);
	if (metric && metric->timed && doc_get(summary, "device") && doc_get(cell, "pair"))
		doubt(summary, cell, metric, result);
	if (verdict_of(result) == VERDICT_NOT_JUDGED)
		json_object_del(result, "margin");
}

void summary_add_checks(json_t *summary, const json_t *checks)
{
	json_t *judged = doc_array(summary, "checks"), *planned, *cell;
	size_t i, c;

	json_array_foreach(checks, i, planned) {
		json_t *check = json_deep_copy(planned);

		json_array_foreach(doc_get(summary, "cells"), c, cell) {
			json_t *result;

			if (!covers(check, cell))
				continue;
			result = verdict_add_result(check, doc_text(cell, "name"));
			doc_set_count(result, "cell", c);
			judge(summary, check, cell, result);
		}
		if (!doc_get(check, "cells") && doc_get(check, "nodes"))
			verdict_worsen(check, VERDICT_NOT_JUDGED, "no %s memory was probed",
			               doc_text(check, "nodes"));
		else if (!doc_get(check, "cells"))
			verdict_worsen(check, VERDICT_NOT_JUDGED,
			               "every cell that it covers was skipped");
		verdict_conclude(check);
		json_array_append_new(judged, check);
	}
}
