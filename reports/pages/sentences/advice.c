#include "reports/pages/sentences/advice.h"

#include "reports/analysis/gate.h"
#include "reports/analysis/recommend/objectives.h"
#include "reports/analysis/run/run.h"
#include "reports/analysis/run/sweep.h"

#define NAMES_MAX 4

/* A comparison reads "<verb> 12% <better or worse> than <rival>". */
static const struct phrase {
	const char *metric, *verb, *better, *worse;
	const char *unit; /* follows a figure */
	const char *noun; /* the metric in plain words, as in "tied in <noun>" */
} phrases[] = {
	{ "lookups_per_s", "does", "more lookups per second", "fewer lookups per second",
	  " lookups per second", "speed" },
	{ "modelled_slowdown", "is estimated to spend", "less time on memory access",
	  "more time on memory access",
	  " times as long on memory access as with all data in fast memory (an estimate)",
	  "modelled slowdown" },
	{ "kv_modelled_wait_ns", "is estimated to make a request wait", "less", "longer",
	  " of waiting for a request's prompt (an estimate)", "modelled waiting time" },
	{ "kv_hit_share", "has", "more cache hits", "fewer cache hits",
	  " of requested blocks are cache hits", "cache hit share" },
	{ "waf_system", "writes", "less", "more",
	  " bytes physically written for each byte that the workload wrote",
	  "write amplification" },
	{ "ssd_write_bytes_per_lookup", "writes", "less to the SSD", "more to the SSD",
	  " written to the SSD for each lookup", "SSD writes per lookup" },
	{ "ssd_refill_bytes_per_lookup", "reads back", "less from the SSD", "more from the SSD",
	  " read back from the SSD for each lookup", "SSD refills per lookup" },
	{ "swap_out_bytes", "swaps out", "less", "more", " swapped out", "bytes swapped out" },
	{ "window_ns", "takes", "less time", "more time", " from start to end", "run time" },
};

static const struct phrase *phrase_of(const struct metric *metric)
{
	for_each(phrase, phrases, ARRAY_SIZE(phrases))
		if (text_equal(phrase->metric, metric->name))
			return phrase;
	return NULL;
}

static const char *noun_of(const struct metric *metric)
{
	const struct phrase *phrase = phrase_of(metric);

	return phrase ? phrase->noun : metric->name;
}

struct label margin_label(double share)
{
	struct label label = { "n/a" };

	if (isfinite(share))
		snprintf(label.text, sizeof(label.text), "%.*f%%", fabs(share) < 0.0995,
		         100 * share + 0.0);
	return label;
}

char *contestant_name(const struct summary_cell *cell)
{
	auto_free char *knobs = NULL;
	const char *key;
	json_t *value;

	json_object_foreach(cell->facts.params, key, value)
		if (text_after(key, "policy."))
			text_append(&knobs, " and ", "%s=%s", text_after(key, "policy."),
			            sweep_value_of(cell, key).text);
	return xasprintf("%s%s%s", cell->facts.policy ?: "", knobs ? " with " : "", knobs ?: "");
}

/* Whether a part of a cell's name, such as "swappiness=60", is of a swept policy key. */
static bool is_of_policy(const char *part, json_t *params)
{
	const char *key;
	json_t *value;

	json_object_foreach(params, key, value)
		if (text_after(key, "policy.") &&
		    text_after(text_after(part, strrchr(key, '.') + 1) ?: "", "="))
			return true;
	return false;
}

/* A cell's name is its policy, and then what its group has in common, with commas between. */
char *contest_name(const struct contest *contest)
{
	const struct cell_facts *facts = &contest->first->facts;
	auto_words struct words parts = { 0 };
	char *name = NULL;

	words_split(&parts, text_after(facts->name ?: "", facts->policy ?: "") ?: "", ',');
	for_each(part, parts.items, parts.count)
		if (**part && (contest->group_count == 1 || !is_of_policy(*part, facts->params)))
			text_append(&name, ", ", "%s", *part);
	return name ?: xstrdup("");
}

/* Each of the texts below is the caller's to free. */

/* "a, b and c", or "a, b, c and 5 more". */
static char *list_names(const struct words *names)
{
	size_t shown = names->count > NAMES_MAX ? NAMES_MAX - 1 : names->count;
	char *text = NULL;

	for (size_t i = 0; i < shown; i++)
		text_append(&text, i + 1 == names->count ? " and " : ", ", "%s", names->items[i]);
	if (shown < names->count)
		text_append(&text, " and ", "%zu more", names->count - shown);
	return text;
}

/* What the leader does, to be followed by the rival's name: "writes 39% less than". */
static char *comparison_text(const struct duel *duel)
{
	const struct phrase *phrase = phrase_of(duel->metric);
	const bool is_better = !(duel->margin < 0);
	auto_free char *size = isfinite(duel->margin)
	                               ? xasprintf("%s ", margin_label(fabs(duel->margin)).text)
	                               : xstrdup("");

	if (phrase)
		return xasprintf("%s %s%s than", phrase->verb, size,
		                 is_better ? phrase->better : phrase->worse);
	return xasprintf("has a %s%s %s than", size,
	                 is_better == (duel->metric->better == BETTER_HIGHER) ? "higher" : "lower",
	                 duel->metric->name);
}

static char *figure_text(const struct metric *metric, double low, double high)
{
	const struct phrase *phrase = phrase_of(metric);
	auto_free char *range = metric_range_text(metric, low, high);

	return phrase ? xasprintf("%s%s", range, phrase->unit)
	              : xasprintf("%s is %s", metric->name, range);
}

/* Its losses in the other objectives or, if it has none, its wins there; or NULL. */
static char *tradeoff_text(const struct contest *contest)
{
	auto_free char *losses = NULL;
	auto_free char *wins = NULL;

	for (enum objective other = 0; other < OBJECTIVE_COUNT; other++) {
		const struct duel *duel = &contest->others[other];
		auto_free char *rival = NULL;
		auto_free char *comparison = NULL;

		if (!duel->is_lost && !duel->is_won)
			continue;
		rival = contestant_name(duel->rival);
		comparison = comparison_text(duel);
		text_append(duel->is_lost ? &losses : &wins, ", and ", "%s %s", comparison, rival);
	}
	if (losses)
		return xasprintf("The trade-off: it %s.", losses);
	return wins ? xasprintf("It also %s.", wins) : NULL;
}

static struct advice advise_winner(const struct contest *contest, const char *leader)
{
	const struct duel *duel = &contest->duels[0];
	auto_free char *runner_up = contestant_name(duel->rival);
	auto_free char *comparison = comparison_text(duel);
	char *answer =
		xasprintf("Best: %s, which %s the runner-up, %s", leader, comparison, runner_up);

	if (isfinite(duel->low + duel->high))
		text_append(&answer, " ", "(%.4g%% confidence interval: %s to %s)",
		            100 * contest->confidence, margin_label(duel->low).text,
		            margin_label(duel->high).text);
	text_append(&answer, "", ".");
	return (struct advice){ answer, tradeoff_text(contest) };
}

static bool has_tie(const struct contest *contest)
{
	for_each(duel, contest->duels, contest->cell_count - 1)
		if (!duel->is_won)
			return true;
	return false;
}

/*
 * The leader and each rival that it has not beaten. A record without an objective has a second
 * test; if only that test finds a tie, the tie is between the leader and the runner-up.
 */
static char *tied_text(const struct contest *contest, const char *leader)
{
	auto_words struct words names = { 0 };

	words_add(&names, "%s", leader);
	for_each(duel, contest->duels, contest->cell_count - 1) {
		auto_free char *name = NULL;

		if (duel->is_won && (duel > contest->duels || has_tie(contest)))
			continue;
		name = names.count < NAMES_MAX ? contestant_name(duel->rival) : NULL;
		words_add(&names, "%s", name ?: "");
	}
	return list_names(&names);
}

static char *more_trials_text(const struct contest *contest)
{
	double more = contest_more_trials(contest);

	if (contest->cells[0]->settled != ANSWER_YES)
		return xstrdup("The leading policy had not reached a steady state, so lengthen the "
		               "warm-up before adding trials.");
	if (isnan(more))
		return xstrdup("More trials are unlikely to break the tie; longer trials "
		               "(run.duration) would lower the noise.");
	return xasprintf("About %.0f more trial%s of each policy should decide it.", more,
	                 more == 1 ? "" : "s");
}

static struct advice advise_stand_in(const struct summary *summary, const struct contest *contest,
                                     const char *leader)
{
	const char *objective = summary->run.profile.objective,
		   *why = "this version of tierbench has no such metric";
	const struct metric *wanted = objective_first_choice(contest->cells[0], objective);

	for_each(cell, contest->cells, wanted ? contest->cell_count : 0) {
		const struct summary_metric *figure = cell_metric(*cell, wanted->name);

		if (figure->emulated || figure->reason)
			why = figure->emulated ? "times are emulated" : figure->reason;
	}
	return (struct advice){
		xasprintf("No winner is proven, because the objective (%s) could not be measured: "
		          "%s.",
		          objective, why),
		xasprintf("Ranked by %s instead, %s comes first.", noun_of(contest->metric),
		          leader),
	};
}

/* What "best" meant: the objective or, in a record that has none, the metric. */
static const char *aim_of(const struct summary *summary, const struct contest *contest)
{
	const char *objective = summary->run.profile.objective;

	if (!objective)
		return noun_of(contest->metric);
	if (text_equal(objective, "tail"))
		return "tail latency";
	return text_equal(objective, "speed") && summary->run.platform.emulated ? "modelled speed"
	                                                                        : objective;
}

static struct advice advise_leader(const struct summary *summary, const struct contest *contest)
{
	const double median = cell_median(contest->cells[0], contest->metric->name);
	const char *aim = aim_of(summary, contest);
	auto_free char *leader = contestant_name(contest->cells[0]);
	auto_free char *figure = figure_text(contest->metric, median, median);
	auto_free char *tied = tied_text(contest, leader);

	switch (contest->doubt) {
	case DOUBT_NO_RIVAL:
		return (struct advice){ xasprintf("Under the %s policy: %s.", leader, figure),
			                contest->cells[0]->settled == ANSWER_YES
			                        ? NULL
			                        : xstrdup("It had not reached a steady state.") };
	case DOUBT_CORRUPTION:
		return (struct advice){ xstrdup(
			"No winner is proven, because data was corrupted.") };
	case DOUBT_STAND_IN:
		return advise_stand_in(summary, contest, leader);
	case DOUBT_ONE_TRIAL:
		return (struct advice){ xasprintf("No winner is proven: %s leads in %s, but one "
			                          "trial is too few to measure the noise.",
			                          leader, aim),
			                xstrdup("Set run.trials to 3 or more, or to auto.") };
	case DOUBT_NOISE:
		return (struct advice){ xasprintf("No winner is proven: %s are tied in %s.", tied,
			                          aim),
			                more_trials_text(contest) };
	case DOUBT_EQUAL:
		return (struct advice){ xasprintf("There is no single best: %s are within %.0f%% "
			                          "of each other in %s.",
			                          tied, 100 * GATE_THRESHOLD_DEFAULT, aim),
			                xstrdup("More trials would not change that.") };
	case DOUBT_UNSETTLED:
		return (struct advice){ xasprintf("No winner is proven: %s leads in %s, but had "
			                          "not reached a steady state.",
			                          leader, aim),
			                xstrdup("Run again with a longer warm-up.") };
	default:
		return advise_winner(contest, leader);
	}
}

struct advice advice_on_contest(const struct summary *summary, const struct contest *contest)
{
	if (contest->metric)
		return advise_leader(summary, contest);
	return (struct advice){ xstrdup(
		contest->cell_count ? "The policies have no metric in common to rank them by."
				    : "No policy gave a valid result.") };
}

/* "tpp at 4 and demote at 1", of the contests whose winner is proven, or else of the others. */
static char *leaders_text(const struct summary *summary, bool of_proven)
{
	auto_json json_t *counts = json_object();
	auto_words struct words parts = { 0 };
	const char *name;
	json_t *count;

	for_each(contest, summary->contests, summary->contest_count) {
		auto_free char *leader = NULL;

		if (contest->first->facts.is_probe || !contest->metric || contest->cell_count < 2 ||
		    contest_has_winner(contest) != of_proven)
			continue;
		leader = contestant_name(contest->cells[0]);
		doc_add_count(counts, leader, 1);
	}
	json_object_foreach(counts, name, count)
		words_add(&parts, "%s at %.0f", name, json_number_value(count));
	return list_names(&parts);
}

static struct advice advise_on_many(const struct summary *summary, const struct contest *ranked,
                                    size_t count)
{
	auto_free char *winners = leaders_text(summary, true);
	auto_free char *leaders = leaders_text(summary, false);
	const struct span span = span_of_valid_cells(summary, ranked->metric->name);
	auto_free char *range = figure_text(ranked->metric, span.low, span.high);
	const char *aim = ranked->is_stand_in ? noun_of(ranked->metric) : aim_of(summary, ranked);
	size_t unproven = count;

	for_each(contest, summary->contests, summary->contest_count)
		unproven -= !contest->first->facts.is_probe && contest_has_winner(contest);
	if (winners)
		return (struct advice){
			xasprintf("Best in %s: %s of %zu workloads or sweep points.", aim, winners,
			          count),
			unproven ? xasprintf("No winner is proven at the other %zu.", unproven)
				 : NULL
		};
	if (leaders)
		return (struct advice){
			xasprintf("No winner is proven at any of %zu workloads or sweep points%s.",
			          count,
			          ranked->doubt == DOUBT_ONE_TRIAL
			                  ? ", because one trial is too few"
			                  : ""),
			xasprintf("Leading in %s: %s of them.", aim, leaders)
		};
	return (struct advice){ xasprintf("Over %zu workloads or sweep points: %s.", count,
		                          range) };
}

struct advice advice_on_run(const struct summary *summary)
{
	const struct contest *shown = NULL;
	size_t count = 0;

	for_each(contest, summary->contests, summary->contest_count) {
		if (contest->first->facts.is_probe)
			continue;
		count++;
		shown = shown && shown->metric ? shown : contest;
	}
	if (!shown)
		return (struct advice){ xstrdup("No policy gave a valid result.") };
	return count > 1 && shown->metric ? advise_on_many(summary, shown, count)
	                                  : advice_on_contest(summary, shown);
}

void advice_free(struct advice *advice)
{
	free(advice->answer);
	free(advice->detail);
}
