/* Each check of the hardware on each of its subjects, with its margin. */
#include "reports/pages/grouping.h"
#include "reports/pages/run/section.h"
#include "reports/pages/sentences/sentences.h"
#include "reports/pages/verdicts.h"

static void add_limits(struct table *table, const struct check *check, double low, double high)
{
	auto_free char *text = NULL;

	if (check->planned.has_metric && !isnan(low))
		text_append(&text, "", "< %s", check_label(check, low).text);
	if (check->planned.has_metric && !isnan(high))
		text_append(&text, ", ", "> %s", check_label(check, high).text);
	table_add(table, "%s", text ?: "-");
}

static void add_margin(struct table *table, double margin)
{
	const char *sign = margin < 0 ? "-" : margin > 0 ? "+" : "";

	table_add(table, "%s%s", sign, isnan(margin) ? "-" : units_percent(fabs(margin)).text);
}

static void add_row(struct table *table, const struct check *check,
                    const struct check_result *result)
{
	const struct planned_check *planned = &check->planned;

	table_add(table, "%s%s%s", planned->name ?: "", result->subject ? ": " : "",
	          result->subject ?: "");
	table_add_verdict(table, result->judgement.verdict);
	if (planned->has_metric)
		table_add(table, "%s",
		          check_label(check, result->has_value ? result->value : NAN).text);
	else
		table_add(table, "%s", result->found ?: "n/a");
	add_limits(table, check, planned->warn_min, planned->warn_max);
	if (result->wanted)
		table_add(table, "unless %s", result->wanted);
	else
		add_limits(table, check, planned->min, planned->max);
	add_margin(table, result->has_margin ? result->margin : NAN);
}

/* The check has a row of its own if none of its results accounts for its verdict. */
static void add_rows(struct table *table, const struct check *check)
{
	bool is_explained = false;

	for_each(result, check->results, check->result_count) {
		add_row(table, check, result);
		is_explained |= result->judgement.verdict == check->judgement.verdict;
	}
	if (!is_explained)
		add_row(table, check, &(struct check_result){ .judgement = check->judgement });
}

static void add_reasons(struct document *doc, const struct summary *summary)
{
	auto_words struct words lines = { 0 };
	struct grouping reasons = { 0 };

	for_each(check, summary->checks, summary->check_count)
		if (check->judgement.reason)
			grouping_add(&reasons, check->judgement.reason, "%s (%s)",
			             check->planned.name ?: "",
			             verdict_name(check->judgement.verdict));
	grouping_finish(&reasons, ", ", NAMES_LISTED_MAX, &lines);
	doc->detail = DETAIL_REMARK;
	document_list(doc, TEXT_WARNING, &lines);
}

void checks_section(struct document *doc, const struct run_view *run)
{
	const struct summary *summary = run->summary;
	enum detail detail = summary->qualification ? DETAIL_MAIN : DETAIL_FULL;
	struct table *table;

	if (!summary->qualification && run->policies.cell_count)
		return;
	document_section(doc, &(struct section){ .title = "Checks", .detail = detail });
	table = document_table(doc, table_with("Check,Verdict,Value,Warns,Fails,Margin"));
	for_each(check, summary->checks, summary->check_count)
		add_rows(table, check);
	if (summary->qualification)
		add_reasons(doc, summary);
}
