#include "reports/pages/compare/page.h"

#include "reports/pages/changes.h"
#include "reports/pages/charts.h"
#include "reports/pages/terms.h"

#define CHANGE_HEADING "Configuration and metric,Before,After,Change,Confidence interval,Verdict"
#define WHOLE_VALUE_MAX 40 /* characters */
#define CASE_GROUP "tierbench.compare"

static const char *const side_names[SIDES] = { "before", "after" };
static const size_t side_colours[SIDES] = { 0, 3 };

static bool has_word(const struct words *words, const char *word)
{
	for_each(each, words->items, words->count)
		if (text_equal(*each, word))
			return true;
	return false;
}

/* Of a long value, such as a boot command line, only the words that the other side lacks. */
static void add_value(struct table *table, const char *value, const char *other)
{
	auto_words struct words words = { 0 };
	auto_words struct words others = { 0 };
	auto_words struct words changed = { 0 };
	auto_free char *shortened = NULL;
	bool is_skipping = false, is_long;

	words_split(&words, value ?: "-", ' ');
	words_split(&others, other ?: "", ' ');
	for_each(word, words.items, words.count) {
		bool is_changed = !has_word(&others, *word);

		if (is_changed)
			words_add(&changed, "%s", *word);
		if (is_changed || !is_skipping)
			text_append(&shortened, " ", "%s", is_changed ? *word : "…");
		is_skipping = !is_changed;
	}
	/* Where only the order of the words has changed, there is nothing to pick out. */
	is_long = strlen(value ?: "") > WHOLE_VALUE_MAX &&
	          (changed.count || words.count != others.count);
	table_add(table, "%s", is_long ? shortened : value ?: "-");
	if (changed.count < words.count)
		words_extend(&table->entries[table->count - 1].marks, &changed);
}

static void write_differences(struct document *doc, const struct comparison *comparison)
{
	struct table *table;

	document_section(doc,
	                 &(struct section){ "differences", "What differs between the two sides",
	                                    .detail = DETAIL_ANSWER });
	table = document_table(doc, table_with("What,Before,After"));
	table->text_columns = table->columns;
	for_each(difference, comparison->differences, comparison->difference_count) {
		table_add(table, "%s", difference->what);
		add_value(table, difference->values[BEFORE], difference->values[AFTER]);
		add_value(table, difference->values[AFTER], difference->values[BEFORE]);
	}
}

/* "40 trials", or "" unless it is inconclusive. */
static struct label needed_label(const struct change *change)
{
	struct label label = { "" };

	for (enum sample_unit unit = 0; unit < SAMPLE_UNITS; unit++) {
		if (!change->needs[unit])
			continue;
		if (isnan(change->needed))
			return change->obstacle.kind == OBSTACLE_ONE_TRIAL
			               ? (struct label){ "5 trials or more" }
			               : (struct label){ "too many" };
		snprintf(label.text, sizeof(label.text), "%.0f %ss", change->needed,
		         sample_unit_names[unit]);
	}
	return label;
}

static void add_change(struct table *table, const struct change *change)
{
	table_add_move(table, change->cell->name, &change->move);
	if (isfinite(change->low))
		table_add(table, "%s to %s", change_label(change->low).text,
		          change_label(change->high).text);
	else
		table_add(table, "n/a");
	table_add_change_verdict(table, change->move.verdict);
	if (change->gated)
		table_add(table, "%s", needed_label(change).text);
}

static const enum change_verdict gravest_first[] = { CHANGE_WORSE, CHANGE_NOT_COMPARABLE,
	                                             CHANGE_BETTER, CHANGE_INCONCLUSIVE,
	                                             CHANGE_SAME };

static void add_changes(struct table *table, const struct comparison *comparison, bool of_gated)
{
	for_each(verdict, gravest_first, ARRAY_SIZE(gravest_first))
		for_each(change, comparison->changes, comparison->change_count)
			if (change->gated == of_gated && !isnan(change->delta) &&
			    change->move.verdict == *verdict)
				add_change(table, change);
	table_drop_silent_columns(table);
}

/* The one that the headline is about, or else the first of the table; or NULL. */
static const struct change *leading_change(const struct comparison *comparison)
{
	for_each(verdict, gravest_first, comparison->worst ? 0 : ARRAY_SIZE(gravest_first))
		for_each(change, comparison->changes, comparison->change_count)
			if (change->decides && change->move.verdict == *verdict)
				return change;
	return comparison->worst;
}

static void write_explanation(struct document *doc, const struct explanation *explanation)
{
	auto_free char *text = NULL;

	for_each(change, explanation->moved, explanation->moved_count) {
		const struct move *move = &(*change)->move;

		text_append(&text, "; ", "%s from %s to %s", move->metric->name,
		            metric_label(move->metric, move->before).text,
		            metric_label(move->metric, move->after).text);
	}
	document_text(doc, TEXT_ITEM, "The largest other changes in %s: %s.",
	              explanation->cell->name, text ?: "none beyond the noise");
}

static void write_method(struct document *doc, const struct comparison *comparison)
{
	bool uses_history = false, is_geometric = false;
	const struct change *ranked = NULL;

	for_each(change, comparison->changes, comparison->change_count) {
		ranked = isnan(change->confidence) ? ranked : change;
		uses_history |= change->uses_history;
		is_geometric |= change->geometric && change->gated;
	}
	document_text(doc, TEXT_ITEM,
	              "Figures are means. One sample is one %s before, and one %s after. "
	              "Confidence intervals are at %.4g%%, which corrects for judging %.0f gated "
	              "metrics at once. A change smaller than %.3g%% counts as no change.",
	              sample_unit_names[comparison->sides[BEFORE].unit],
	              sample_unit_names[comparison->sides[AFTER].unit],
	              100 * comparison->confidence, (double)comparison->gated,
	              100 * comparison->threshold);
	if (ranked)
		document_text(doc, TEXT_ITEM,
		              "The run ranked its policies by %s, so that metric is judged as in "
		              "the run's own report, at %.4g%% confidence.",
		              ranked->move.metric->name, 100 * ranked->confidence);
	if (uses_history)
		document_text(
			doc, TEXT_ITEM,
			"The noise between runs is estimated from the history of earlier runs.");
	if (is_geometric)
		document_text(doc, TEXT_ITEM,
		              "Where trials differ by more than a factor of two, the geometric "
		              "mean is used.");
	if (!comparison->difference_count)
		document_text(doc, TEXT_ITEM,
		              "The kernel, its settings, the hardware and the profile are the same "
		              "on both sides.");
	if (comparison->emulated)
		document_text(doc, TEXT_ITEM,
		              "Times are emulated, so they do not affect the verdict.");
}

static void draw_trials(struct document *doc, const struct change *change)
{
	const struct metric *metric = change->move.metric;
	const struct numbers *values = change->values;
	auto_sample struct sample before = sample_of(values[BEFORE].items, values[BEFORE].count);
	auto_sample struct sample after = sample_of(values[AFTER].items, values[AFTER].count);
	struct chart chart;

	chart_start(&chart, document_keep(doc, "%s: %s", change->cell->name, metric->title),
	            "trials, in order of value", metric);
	chart_set_ranks(&chart, MAX(before.count, after.count));
	chart_add_ranked(&chart, &before, side_names[BEFORE], side_colours[BEFORE]);
	chart_add_ranked(&chart, &after, side_names[AFTER], side_colours[AFTER]);
	for_each(series, chart.series, chart.series_count)
		series->dotted = before.count == after.count ? chart.points : 0;
	document_chart(doc, &chart);
}

/* A metric that keeps no samples gives a chart without values, which is left out. */
static void draw_tails(struct document *doc, const struct comparison *comparison,
                       const struct change *change)
{
	const struct metric *metric = change->move.metric;
	const char *sample = metric->histogram == HISTOGRAM_STEP ? "step" : "timed access";
	struct chart chart;

	chart_start_tails(&chart, document_keep(doc, "%s: every %s", change->cell->name, sample),
	                  false);
	for (enum side side = BEFORE; side < SIDES; side++) {
		auto_free struct histogram *pooled = xcalloc(1, sizeof(*pooled));

		for_each(cell, change->cell->found[side], comparison->sides[side].runs) {
			const struct summary_metric *figure;

			if (!result_cell_is_valid(*cell))
				continue;
			figure = cell_metric((*cell)->summary, metric->name);
			for_each(bucket, figure->buckets, figure->bucket_count)
				histogram_add(pooled, bucket->ns, bucket->count);
		}
		chart_add_tail(&chart, pooled, side_names[side], side_colours[side]);
	}
	document_chart(doc, &chart);
}

/* Those that moved come first, as there may be no room for all. */
static void draw(struct document *doc, const struct comparison *comparison)
{
	size_t drawn = 0;

	document_section(doc, &(struct section){ "distributions", "Distributions" });
	for (int has_moved = 1; has_moved >= 0; has_moved--) {
		for_each(change, comparison->changes, comparison->change_count) {
			if (!change->decides || change->moved != has_moved ||
			    drawn++ >= CHARTED_MAX)
				continue;
			draw_trials(doc, change);
			draw_tails(doc, comparison, change);
		}
	}
}

static void add_cases(struct document *doc, const struct comparison *comparison)
{
	const enum case_outcome outcomes[CHANGE_VERDICTS] = {
		[CHANGE_NOT_COMPARABLE] = CASE_ERROR,
		[CHANGE_WORSE] = CASE_FAILED,
		[CHANGE_BETTER] = CASE_PASSED,
		[CHANGE_SAME] = CASE_PASSED,
		[CHANGE_INCONCLUSIVE] = comparison->strict ? CASE_ERROR : CASE_SKIPPED,
	};
	bool is_comparable = comparison->verdict != CHANGE_NOT_COMPARABLE &&
	                     comparison->verdict != CHANGE_CORRUPT;

	doc->suite.name = "comparison";
	document_case(doc, CASE_GROUP, "comparable", is_comparable ? CASE_PASSED : CASE_ERROR,
	              comparison->finding);
	if (comparison->failed_run)
		document_case(doc, CASE_GROUP, "the run's own checks", CASE_FAILED,
		              comparison->finding);
	for_each(change, comparison->changes, comparison->change_count) {
		const struct move *move = &change->move;
		auto_free char *name = xasprintf("%s: %s", change->cell->name, move->metric->name);
		auto_free char *interval =
			xasprintf("%s: %s (%s to %s)", change_verdict_names[move->verdict],
		                  change_label(move->change).text, change_label(change->low).text,
		                  change_label(change->high).text);

		if (change->gated)
			document_case(doc, CASE_GROUP, name, outcomes[move->verdict],
			              change->reason ?: interval);
	}
}

/* They are what the user ran it for, so they are shown even where they cannot be judged. */
static void write_unjudged_app_figures(struct document *doc, const struct comparison *comparison)
{
	struct table *table;

	document_section(doc,
	                 &(struct section){ "app", "The program's own figures that were not judged",
	                                    .detail = DETAIL_ANSWER });
	table = document_table(doc,
	                       table_with("Configuration and metric,Before,After,Change,Why not"));
	for_each(change, comparison->changes, comparison->change_count) {
		if (!change->move.metric->is_app || change->gated || isnan(change->delta))
			continue;
		table_add_move(table, change->cell->name, &change->move);
		table_add(table, "%s", change->move.metric->better == BETTER_NEITHER ? "neither higher nor lower is better" : change->reason ?: "it is not in --gate");
	}
}

void compare_page(struct document *doc, const struct comparison *comparison)
{
	doc->title = document_keep(doc, "From %s to %s", comparison->sides[BEFORE].name,
	                           comparison->sides[AFTER].name);
	doc->headline = comparison->finding;
	if (comparison->failed_run)
		doc->verdict = TONE_BAD;
	else if (comparison->verdict == CHANGE_INCONCLUSIVE)
		doc->verdict = TONE_UNSURE;
	else
		doc->verdict =
			comparison_exit_status(comparison) == STATUS_OK ? TONE_GOOD : TONE_BAD;

	document_section(doc, &(struct section){ "answer", .detail = DETAIL_ANSWER });
	if (leading_change(comparison))
		draw_trials(doc, leading_change(comparison));
	add_changes(document_table(doc, table_with(CHANGE_HEADING ",Needed to decide")), comparison,
	            true);

	write_unjudged_app_figures(doc, comparison);
	document_section(doc, &(struct section){ "warnings", .detail = DETAIL_ANSWER });
	/* The headline has the first of these. */
	if (comparison->missing.count > 1)
		document_list(doc, TEXT_WARNING, &comparison->missing);
	document_list(doc, TEXT_WARNING, &comparison->warnings);
	write_differences(doc, comparison);

	document_section(doc, &(struct section){ "causes", "What else changed" });
	for_each(explanation, comparison->explanations, comparison->explanation_count)
		write_explanation(doc, explanation);
	draw(doc, comparison);
	document_section(doc, &(struct section){ "method", "Method" });
	write_method(doc, comparison);
	add_changes(document_folded_table(doc, "Every other metric", CHANGE_HEADING), comparison,
	            false);
	terms_explain(doc);
	add_cases(doc, comparison);
}
