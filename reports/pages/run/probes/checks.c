/* Each check of the hardware on each of its subjects, with its margin. */
#include "reports/pages/run/probes/checks.h"
#include "reports/pages/sentences/sentences.h"
#include "reports/pages/verdicts.h"

#define HEADING "Check,Verdict,Value,Warns if,Fails if,Margin to failing"

static void add_limits(struct table *table, const struct check *check, double low, double high)
{
	auto_free char *text = NULL;

	if (check->planned.has_metric && !isnan(low))
		text_append(&text, "", "< %s", check_label(check, low).text);
	if (check->planned.has_metric && !isnan(high))
		text_append(&text, ", ", "> %s", check_label(check, high).text);
	table_add(table, "%s", text ?: "-");
}

/* Always to the limit that fails it. Without one, the summary's `margin` is to the warning. */
static void add_margin(struct table *table, const struct check *check,
                       const struct check_result *result)
{
	const struct planned_check *planned = &check->planned;
	bool can_fail = !planned->has_metric || fabs(planned->min) > 0 || fabs(planned->max) > 0;
	double margin = result->has_margin && can_fail ? result->margin : NAN;
	const char *sign = margin < 0 ? "-" : margin > 0 ? "+" : "";

	table_add(table, "%s%s", sign, isnan(margin) ? "-" : units_percent(fabs(margin)).text);
}

static void add_row(struct table *table, const struct check *check,
                    const struct check_result *result, const char *subject)
{
	const struct planned_check *planned = &check->planned;

	table_add(table, "%s%s%s", planned->name ?: "", subject ? ": " : "", subject ?: "");
	table_add_verdict(table, result->judgement.verdict);
	if (planned->has_metric)
		table_add(table, "%s",
		          check_label(check, result->has_value ? result->value : NAN).text);
	else
		table_add(table, "%s", result->found ?: "n/a");
	add_limits(table, check, planned->warn_min, planned->warn_max);
	/* A counter of errors must be 0, and a link may be better than was expected. */
	if (result->wanted)
		table_add(table, "%s %s", result->counter && result->expected > 0 ? "<" : "not",
		          result->wanted);
	else
		add_limits(table, check, planned->min, planned->max);
	add_margin(table, check, result);
}

/* The check has a row of its own if none of its results accounts for its verdict. */
static void add_rows(struct document *doc, const struct run_view *run, struct table *table,
                     const struct check *check)
{
	bool is_explained = false;

	for_each(result, check->results, check->result_count) {
		add_row(table, check, result,
		        result->has_cell ? probe_title(doc, run, &run->summary->cells[result->cell])
		                         : result->subject);
		is_explained |= result->judgement.verdict == check->judgement.verdict;
	}
	if (!is_explained)
		add_row(table, check, &(struct check_result){ .judgement = check->judgement },
		        NULL);
}

/* Of those with the check's own verdict, the one nearest to failing. */
static struct check_result worst_of(const struct check *check)
{
	const struct check_result *worst = NULL;

	for_each(result, check->results, check->result_count)
		if (result->judgement.verdict == check->judgement.verdict &&
		    (!worst || result->margin < worst->margin))
			worst = result;
	return worst ? *worst : (struct check_result){ .judgement = check->judgement };
}

struct table checks_at_their_worst(const struct summary *summary)
{
	static const enum verdict order[] = { VERDICT_FAIL, VERDICT_NOT_JUDGED, VERDICT_WARN,
		                              VERDICT_PASS };
	struct table table = table_with(HEADING);

	for_each(verdict, order, ARRAY_SIZE(order)) {
		for_each(check, summary->checks, summary->check_count) {
			const struct check_result worst = worst_of(check);

			if (check->judgement.verdict == *verdict)
				add_row(&table, check, &worst, NULL);
		}
	}
	table_drop_silent_columns(&table);
	return table;
}

void checks_section(struct document *doc, const struct run_view *run)
{
	const struct summary *summary = run->summary;
	struct table *table;

	if (!summary->qualification && run->policies.cell_count)
		return;
	document_section(doc, &(struct section){ "checks", "Every check in detail",
	                                         .detail = summary->qualification ? DETAIL_MAIN
	                                                                          : DETAIL_FULL });
	table = document_table(doc, table_with(HEADING));
	for_each(check, summary->checks, summary->check_count)
		add_rows(doc, run, table, check);
	table_drop_silent_columns(table);
}
