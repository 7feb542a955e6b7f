/* A comparison, for reading and for JUnit. */
#include "reports/analysis/compare/compare.h"
#include "reports/formats/view.h"
#include "reports/pages/run/sections.h"

static const struct metric *metric_of(const json_t *entry)
{
	return metric_find(doc_text(entry, "metric"));
}

static void write_differences(FILE *out, const json_t *comparison, const struct layout *layout)
{
	CLEANUP(grid_free) struct grid grid = grid_with("What,Before,After");
	const json_t *entry;
	size_t i;

	grid.is_text = true;
	json_array_foreach(doc_get(comparison, "differences"), i, entry) {
		grid_add(&grid, "%s", doc_text(entry, "what"));
		grid_add(&grid, "%s", json_string_value(doc_get(entry, "before")) ?: "-");
		grid_add(&grid, "%s", json_string_value(doc_get(entry, "after")) ?: "-");
	}
	if (grid_rows(&grid) > 1)
		layout->table(out, "What differs", &grid);
}

/* "40 trials", or "" unless it is inconclusive. */
static struct label needed_label(const json_t *entry)
{
	static const char *const keys[] = { "trials_needed", "runs_needed", "boots_needed" };
	struct label label = { "" };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		double count = doc_number(entry, keys[i]);

		if (!isnan(count))
			snprintf(label.text, sizeof(label.text), "%.0f %.*s", count,
			         (int)strcspn(keys[i], "_"), keys[i]);
		else if (doc_get(entry, keys[i]))
			label = doc_get(entry, "reason") ? (struct label){ "5 trials or more" }
			                                 : (struct label){ "too many" };
	}
	return label;
}

static void add_change(struct grid *grid, const json_t *entry)
{
	grid_add(grid, "%s: %s", doc_text(entry, "name"), doc_text(entry, "metric"));
	grid_add(grid, "%s", metric_label(metric_of(entry), doc_number(entry, "before")).text);
	grid_add(grid, "%s", metric_label(metric_of(entry), doc_number(entry, "after")).text);
	grid_add(grid, "%s", gate_change_label(doc_number(entry, "change")).text);
	if (isnan(doc_number(entry, "low")))
		grid_add(grid, "n/a");
	else
		grid_add(grid, "%s to %s", gate_change_label(doc_number(entry, "low")).text,
		         gate_change_label(doc_number(entry, "high")).text);
	grid_add(grid, "%s", doc_text(entry, "verdict"));
	if (doc_flag(entry, "gated"))
		grid_add(grid, "%s", needed_label(entry).text);
}

static void write_changes(FILE *out, const json_t *comparison, const struct layout *layout,
                          bool of_gated)
{
	CLEANUP(grid_free)
	struct grid grid = grid_with(
		of_gated ? "Cell and metric,Before,After,Change,Interval,Verdict,To settle it"
			 : "Cell and metric,Before,After,Change,Interval,Verdict");
	const json_t *entry;
	size_t i;

	grid.is_folded = !of_gated;
	for (int is_worse = 1; is_worse >= 0; is_worse--)
		json_array_foreach(doc_get(comparison, "comparisons"), i, entry)
			if (doc_flag(entry, "gated") == of_gated &&
			    !isnan(doc_number(entry, "delta")) &&
			    text_equal(doc_text(entry, "verdict"), "worse") == is_worse)
				add_change(&grid, entry);
	if (grid_rows(&grid) > 1)
		layout->table(out, of_gated ? "Gated metrics" : "Every other metric", &grid);
}

static void write_explanations(FILE *out, const json_t *comparison, const struct layout *layout)
{
	auto_json json_t *lines = json_array();
	const json_t *explanation, *entry;
	size_t i, m;

	json_array_foreach(doc_get(comparison, "explanations"), i, explanation) {
		auto_free char *text = NULL;

		json_array_foreach(doc_get(explanation, "moved"), m, entry)
			text_append(
				&text, "; ", "%s from %s to %s", doc_text(entry, "metric"),
				metric_label(metric_of(entry), doc_number(entry, "before")).text,
				metric_label(metric_of(entry), doc_number(entry, "after")).text);
		doc_append_text(lines, "What moved most in %s: %s.", doc_text(explanation, "name"),
		                text ?: "no other counter, beyond its noise");
	}
	view_list(out, layout, lines, false);
}

static void write_method(FILE *out, const json_t *comparison, const struct layout *layout)
{
	auto_json json_t *lines = json_array();
	const json_t *entry;
	size_t i;

	doc_append_text(
		lines,
		"Means, with each %s as a sample before and each %s after. Intervals are at "
		"%.4g%%, which corrects for %.0f gated metrics. A change matters from %.3g%%.",
		doc_text(comparison, "before.sample"), doc_text(comparison, "after.sample"),
		100 * doc_number(comparison, "confidence"), doc_number(comparison, "gated"),
		100 * doc_number(comparison, "threshold"));
	json_array_foreach(doc_get(comparison, "comparisons"), i, entry)
		if (doc_flag(entry, "uses_history"))
			doc_append_text(lines,
			                "The noise between runs is estimated from the history.");
	json_array_foreach(doc_get(comparison, "comparisons"), i, entry)
		if (doc_flag(entry, "geometric") && doc_flag(entry, "gated"))
			doc_append_text(lines, "Where trials differ by more than twofold, the "
			                       "means are geometric.");
	if (!json_array_size(doc_get(comparison, "differences")))
		doc_append_text(lines,
		                "Kernel, knobs, hardware and profile are the same on both sides.");
	if (doc_flag(comparison, "emulated"))
		doc_append_text(lines, "Times are emulated, so none of them gates.");
	view_list(out, layout, lines, false);
}

static void draw_entry(FILE *out, const json_t *entry, struct chart *chart)
{
	CLEANUP(sample_free)
	struct sample before = sample_from_json(doc_get(entry, "values.before"));
	CLEANUP(sample_free) struct sample after = sample_from_json(doc_get(entry, "values.after"));
	auto_free char *title =
		xasprintf("%s: %s", doc_text(entry, "name"), metric_of(entry)->title);
	auto_free char *tails =
		xasprintf("%s: every %s", doc_text(entry, "name"),
	                  text_after(metric_of(entry)->name, "step") ? "step" : "timed access");

	chart_start(chart, title, "trials, in order of value", metric_of(entry));
	chart_set_ranks(chart, MAX(before.count, after.count));
	chart_add_ranked(chart, &before, "before", 0);
	chart_add_ranked(chart, &after, "after", 3);
	chart_write(out, chart);
	if (!doc_get(entry, "tails"))
		return;
	html_start_tail(chart, NULL, tails);
	html_add_tail(chart, doc_get(entry, "tails.before"), "before", 0);
	html_add_tail(chart, doc_get(entry, "tails.after"), "after", 3);
	chart_write(out, chart);
}

/* Those that moved come first, as there may be no room for all. */
static void draw(FILE *out, const json_t *comparison)
{
	auto_free struct chart *chart = xcalloc(1, sizeof(*chart));
	const json_t *entry;
	size_t i, drawn = 0;

	for (int has_moved = 1; has_moved >= 0; has_moved--) {
		json_array_foreach(doc_get(comparison, "comparisons"), i, entry) {
			if (!doc_get(entry, "values") || doc_flag(entry, "moved") != has_moved ||
			    drawn == CHARTED_MAX)
				continue;
			if (!drawn++)
				fputs("<section id=\"distributions\"><h2>Distributions</h2><div "
				      "class=\"charts three\">\n",
				      out);
			draw_entry(out, entry, chart);
		}
	}
	if (drawn)
		fputs("</div></section>\n", out);
}

static void write_comparison(FILE *out, const json_t *comparison, const struct layout *layout)
{
	auto_free char *title = xasprintf("From %s to %s", doc_text(comparison, "before.name"),
	                                  doc_text(comparison, "after.name"));

	layout->open(out, title, doc_text(comparison, "finding"),
	             text_equal(doc_text(comparison, "verdict"), "inconclusive") ? "not-judged"
	             : compare_exit_status(comparison)                           ? "fail"
	                                                                         : "pass");
	write_differences(out, comparison, layout);
	if (json_array_size(doc_get(comparison, "missing")) > 1)
		view_list(out, layout, doc_get(comparison, "missing"), true);
	view_list(out, layout, doc_get(comparison, "warnings"), true);
	write_changes(out, comparison, layout, true);
	write_explanations(out, comparison, layout);
	write_method(out, comparison, layout);
	if (layout->close) {
		draw(out, comparison);
		write_changes(out, comparison, layout, false);
	}
}

static void add_cases(struct junit *suite, const json_t *comparison)
{
	enum exit_status status = compare_exit_status(comparison);
	const json_t *entry;
	size_t i;

	junit_add(suite, "tierbench.compare", "comparable",
	          status == STATUS_CORRUPTION ||
	                          text_equal(doc_text(comparison, "verdict"), "not-comparable")
	                  ? JUNIT_ERROR
	                  : JUNIT_PASSED,
	          doc_text(comparison, "finding"));
	json_array_foreach(doc_get(comparison, "comparisons"), i, entry) {
		const char *verdict = doc_text(entry, "verdict");
		auto_free char *name =
			xasprintf("%s: %s", doc_text(entry, "name"), doc_text(entry, "metric"));
		auto_free char *message =
			doc_get(entry, "reason")
				? xstrdup(doc_text(entry, "reason"))
				: xasprintf("%s: %s (%s to %s)", verdict,
		                            gate_change_label(doc_number(entry, "change")).text,
		                            gate_change_label(doc_number(entry, "low")).text,
		                            gate_change_label(doc_number(entry, "high")).text);
		enum junit_outcome unsure =
			doc_flag(comparison, "strict") ? JUNIT_ERROR : JUNIT_SKIPPED;

		if (doc_flag(entry, "gated"))
			junit_add(suite, "tierbench.compare", name,
			          text_equal(verdict, "worse")            ? JUNIT_FAILURE
			          : text_equal(verdict, "not-comparable") ? JUNIT_ERROR
			          : text_equal(verdict, "inconclusive")   ? unsure
			                                                  : JUNIT_PASSED,
			          message);
	}
}

const struct view compare_view = { "comparison", write_comparison, add_cases };
