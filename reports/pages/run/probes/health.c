/* Every error counter and what watched it, if the run is a qualification or one has moved. */
#include "reports/pages/run/section.h"
#include "reports/pages/sentences/hardware.h"
#include "reports/pages/verdicts.h"

static void add_reading(struct table *table, double value)
{
	if (isnan(value))
		table_add(table, "n/a");
	else
		table_add(table, "%.15g", value);
}

static void add_counters(struct document *doc, const struct summary *summary)
{
	struct table *table = document_table(doc, table_with("Counter,Before,After,New,Verdict"));

	for_each(counter, summary->health, summary->health_count) {
		table_add(table, "%s", counter->name);
		add_reading(table, counter->before);
		add_reading(table, counter->after);
		add_reading(table, counter->new_errors);
		table_add_verdict(table, counter->judgement.verdict);
	}
}

static void add_thresholds(char **text, double warning, double critical, const char *unit)
{
	auto_free char *levels = NULL;

	if (!isnan(warning))
		text_append(&levels, ", ", "it warns at %.0f%s", warning, unit);
	if (!isnan(critical))
		text_append(&levels, ", ", "%.0f%s is critical", critical, unit);
	if (levels)
		text_append(text, " ", "(%s)", levels);
}

static void add_vitals(struct document *doc, const struct health_result *counter)
{
	const struct card_vitals *vitals = counter->vitals;
	const struct card_thresholds *limits = vitals->thresholds;
	auto_free char *card = hardware_card_title(counter);
	auto_free char *text = NULL;

	if (!isnan(vitals->hottest_c))
		text_append(&text, "", "was at %.0f to %.0f °C", vitals->coldest_c,
		            vitals->hottest_c);
	if (!isnan(vitals->hottest_c) && limits)
		add_thresholds(&text, limits->hot_warning_c, limits->hot_critical_c, " °C");
	if (!isnan(vitals->life_used_percent))
		text_append(&text, ", and ", "has used %.0f%% of its life",
		            vitals->life_used_percent);
	if (!isnan(vitals->life_used_percent) && limits)
		add_thresholds(&text, limits->life_warning_percent, limits->life_critical_percent,
		               "%");
	document_text(doc, TEXT_LINE, "The %s %s.%s", card,
	              text ?: "measures neither its temperature nor its wear",
	              limits ? "" : " It gave no thresholds, so only its own alerts were judged.");
}

static void add_watchers(struct document *doc, const struct summary *summary)
{
	auto_words struct words lines = { 0 };
	auto_free char *left_out = NULL;

	for (enum health_kind kind = HEALTH_UNKNOWN + 1; kind < HEALTH_KINDS; kind++) {
		for_each(counter, summary->health, summary->health_count)
			if (counter->kind == kind && counter->watched_by)
				words_add_once(&lines, "%s, of %s: monitored by %s.",
				               health_kind_names[kind],
				               kind == HEALTH_POISON ? "the machine"
				                                     : counter->subject,
				               counter->watched_by);
		if (summary->run.device && !summary->run.device->needs_health[kind] &&
		    kind != HEALTH_EDAC)
			text_append(&left_out, ", ", "%s", health_kind_names[kind]);
	}
	if (left_out)
		words_add(&lines,
		          "The verdict does not cover these sources, because the profile's "
		          "device.health leaves them out: %s.",
		          left_out);
	document_list(doc, TEXT_ITEM, &lines);
}

void health_section(struct document *doc, const struct run_view *run)
{
	const struct summary *summary = run->summary;
	bool is_shown = summary->qualification;

	for_each(counter, summary->health, summary->health_count)
		is_shown |= health_is_faulty(counter);
	if (!is_shown)
		return;
	document_section(doc, &(struct section){ "health", "Error counters and health" });
	add_counters(doc, summary);
	for_each(counter, summary->health, summary->health_count)
		if (counter->vitals)
			add_vitals(doc, counter);
	add_watchers(doc, summary);
}
