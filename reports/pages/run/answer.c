/* What the page of a run with policies opens with: one chart and one table, best first. */
#include "reports/pages/run/section.h"

#include "reports/pages/run/figures.h"
#include "reports/pages/run/sweeps.h"
#include "reports/pages/sentences/advice.h"

#define ROWS_MAX 16    /* the tables further down have every cell */
#define COLUMNS_MAX 10 /* most of the built-in ones are left out for a command */
#define BEST_COLOUR 2
#define OTHER_COLOUR 7

/* Shallow copies of cells, in the order that they are shown. */
static void add_cell(struct summary *shown, const struct summary_cell *cell)
{
	if (shown->cell_count < ROWS_MAX)
		*APPEND(shown->cells, shown->cell_count) = *cell;
}

static const char *chart_title(struct document *doc, const struct run_view *run,
                               const struct metric *metric)
{
	bool is_slowdown = text_equal(metric->name, "modelled_slowdown");

	return document_keep(
		doc, "%s%s: %s is better%s", metric->title, metric->timed ? time_mark(run) : "",
		metric->better == BETTER_HIGHER ? "higher" : "lower",
		is_slowdown ? "; 1 means as fast as with all data in fast memory" : "");
}

static void add_bars(struct document *doc, const struct run_view *run, const struct summary *shown,
                     const struct metric *metric, bool has_winner)
{
	struct table *bars;

	doc->detail = DETAIL_FULL;
	bars = document_table(doc, figures_bars(shown, metric, OTHER_COLOUR));
	bars->caption = xstrdup(chart_title(doc, run, metric));
	if (has_winner && table_rows(bars) > 1)
		bars->entries[bars->columns + 1].colour = BEST_COLOUR;
}

/* The metric that was ranked, and then what a reader would weigh against it. */
static void add_figures(struct document *doc, const struct summary *shown,
                        const struct metric *metric, bool has_winner)
{
	const char *const wanted[] = {
		metric ? metric->name : NULL,
		"slowdown",
		shown->run.tiers.nodes[TIER_SLOW].count ? "fast_access_share" : NULL,
		figures_show_something(shown, "ssd_access_share") ? "ssd_access_share" : NULL,
		"waf_system",
		"tlb_flush_share",
		"step_p99_ns",
	};
	const struct words headline =
		shown->cell_count ? shown->cells->facts.spec.headline_metrics : (struct words){ 0 };
	auto_words struct words columns = { 0 };
	auto_free char *names = NULL;
	struct table *table;

	for_each(name, wanted, headline.count ? 1 : ARRAY_SIZE(wanted))
		if (*name)
			words_add_once(&columns, "%s", *name);
	for_each(name, headline.items, headline.count)
		words_add_once(&columns, "%s", *name);
	for_each_metric_of(own, shown) if (own->is_app && columns.count < COLUMNS_MAX)
		words_add_once(&columns, "%s", own->name);
	names = words_join(&columns, " ");
	doc->detail = DETAIL_ANSWER;
	table = document_table(doc, figures_table_of_all(shown, names));
	if (has_winner && table_rows(table) > 1)
		table->entries[table->columns].tone = TONE_GOOD;
	if (words_contain(&columns, "waf_system") && figures_exist(shown, "waf_system"))
		document_text(doc, TEXT_NOTE,
		              "WAF (write amplification factor) is bytes physically written per "
		              "byte that the workload wrote.");
}

static void answer_one_contest(struct document *doc, const struct run_view *run,
                               const struct contest *contest)
{
	const bool has_winner = contest_has_winner(contest);
	struct summary shown = { .run = run->summary->run };

	for_each(cell, contest->cells, contest->cell_count)
		add_cell(&shown, *cell);
	for_each(cell, run->policies.cells, run->policies.cell_count)
		if (!cell_is_valid(cell) || cell_is_reference(&cell->facts))
			add_cell(&shown, cell);
	if (contest->metric && contest->cell_count > 1)
		add_bars(doc, run, &shown, contest->metric, has_winner);
	add_figures(doc, &shown, contest->metric, has_winner);
	free(shown.cells);
}

static void add_verdict_row(struct table *table, const struct contest *contest)
{
	auto_free char *name = contest_name(contest);
	auto_free char *leader = contest->metric ? contestant_name(contest->cells[0]) : NULL;
	const struct duel *duel = leader && contest->cell_count > 1 ? contest->duels : NULL;
	auto_free char *runner_up = duel ? contestant_name(duel->rival) : NULL;
	const bool is_proven = contest_has_winner(contest);

	table_add(table, "%s", name);
	table_add(table, "%s", leader ?: "-");
	table_add(table, "%s", runner_up ?: "-");
	table_add(table, "%s", is_proven ? "yes" : "no")->tone =
		is_proven ? TONE_GOOD : TONE_UNSURE;
	table_add(table, "%s", duel ? margin_label(duel->margin).text : "-");
	if (duel && isfinite(duel->low + duel->high))
		table_add(table, "%s to %s", margin_label(duel->low).text,
		          margin_label(duel->high).text);
	else
		table_add(table, "-");
}

static struct table answer_verdicts(const struct summary *summary, size_t most)
{
	struct table table = table_with(
		"Workload or sweep point,Leader,Runner-up,Proven,Lead,Confidence interval");

	table.text_columns = 4;
	for_each(contest, summary->contests, summary->contest_count)
		if (!contest->first->facts.is_probe && table_rows(&table) <= most)
			add_verdict_row(&table, contest);
	table_drop_silent_columns(&table);
	return table;
}

static void answer_many_contests(struct document *doc, const struct run_view *run)
{
	const struct summary *summary = run->summary;
	struct summary leaders = { .run = summary->run };
	bool has_rivals = false;

	for_each(contest, summary->contests, summary->contest_count) {
		if (contest->first->facts.is_probe)
			continue;
		add_cell(&leaders, contest->cell_count ? contest->cells[0] : contest->first);
		has_rivals |= contest->cell_count > 1;
	}
	if (run->ranked &&
	    !sweeps_draw_whole(doc, run, run->ranked, chart_title(doc, run, run->ranked)))
		add_bars(doc, run, &leaders, run->ranked, false);
	doc->detail = DETAIL_ANSWER;
	if (has_rivals)
		document_table(doc, answer_verdicts(summary, ROWS_MAX));
	else
		add_figures(doc, &leaders, run->ranked, false);
	free(leaders.cells);
}

void answer_section(struct document *doc, const struct run_view *run)
{
	if (!run->policies.cell_count || run->summary->qualification)
		return;
	document_section(doc, &(struct section){ "policies", .detail = DETAIL_ANSWER });
	if (run->contest_count > 1)
		answer_many_contests(doc, run);
	else
		answer_one_contest(doc, run,
		                   &run->summary->contests[run->policies.findings[0].contest]);
	if (run->contest_count > 1 ? run->contest_count > ROWS_MAX
	                           : run->policies.cell_count > ROWS_MAX)
		document_text(doc, TEXT_NOTE, "These are the first %d rows of %zu.", ROWS_MAX,
		              run->contest_count > 1 ? run->contest_count
		                                     : run->policies.cell_count);
}
