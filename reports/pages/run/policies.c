/* The policies side by side, and what a reader must know first: why something did not count. */
#include "reports/pages/grouping.h"
#include "reports/pages/run/figures.h"
#include "reports/pages/run/section.h"

static void warn_of_run(const struct run_facts *facts, struct grouping *warnings)
{
	if (facts->reason)
		grouping_add(warnings, facts->reason, "The run is partial");
	for_each(notice, facts->notices.items, facts->notices.count)
		grouping_add(warnings, *notice, "This machine");
	for_each(resumption, facts->resumed, facts->resumed_count) {
		bool same_boot = resumption->boot_id && facts->platform.boot_id &&
		                 text_equal(resumption->boot_id, facts->platform.boot_id);
		auto_free char *text =
			xasprintf("on %s%s, so its trials did not all run back to back",
		                  resumption->started ?: "", same_boot ? "" : ", in another boot");

		grouping_add(warnings, text, "The run was resumed");
	}
}

static void warn_of_cell(const struct summary_cell *cell, struct grouping *warnings)
{
	bool is_armed =
		json_object_size(cell->facts.knobs) || json_object_size(cell->facts.controllers);

	if (!cell_is_valid(cell))
		grouping_add(warnings, cell->reason, "%s (%s)", name_of(cell),
		             trial_status_name(cell->status));
	else if (is_armed && !cell->acted)
		grouping_add(warnings, "armed, but had nothing to do", "%s", name_of(cell));
	for_each(flag, cell->flags.items, cell->flags.count)
		grouping_add(warnings, flag->text, "%s", name_of(cell));
}

static void add_warnings(struct document *doc, const struct summary *summary)
{
	auto_words struct words lines = { 0 };
	struct grouping warnings = { 0 };

	warn_of_run(&summary->run, &warnings);
	for_each(cell, summary->cells, summary->cell_count)
		warn_of_cell(cell, &warnings);
	grouping_finish(&warnings, "; ", NAMES_LISTED_MAX, &lines);
	document_list(doc, TEXT_WARNING, &lines);
}

static void add_check_line(struct document *doc, const struct check *check)
{
	const struct judgement *judgement = &check->judgement;
	auto_free char *line = xasprintf("Check %s: %s", check->planned.name ?: "",
	                                 verdict_name(judgement->verdict));

	if (judgement->reason)
		text_append(&line, " ", "(%s)", judgement->reason);
	document_text(doc, TEXT_LINE, "%s", line);
}

void policies_section(struct document *doc, const struct run_view *run)
{
	const struct summary *summary = run->summary, *policies = &run->policies;

	document_section(doc, &(struct section){ "policies" });
	document_table(doc, figures_table(policies, figures_exist(policies, "waf_nand")
	                                                    ? WAF_METRICS " waf_nand " SPEED_METRICS
	                                                    : WAF_METRICS " " SPEED_METRICS));
	doc->detail = DETAIL_REMARK;
	add_warnings(doc, summary);
	if (summary->notice)
		document_text(doc, TEXT_FOOTNOTE, "%s", summary->notice);
	/* A qualification's checks have a section of their own. */
	for_each(check, summary->checks, summary->qualification ? 0 : summary->check_count)
		add_check_line(doc, check);

	doc->detail = DETAIL_FULL;
	/* A finding that is the only one is the headline. */
	if (policies->finding_count > 1)
		for_each(finding, policies->findings, MIN(policies->finding_count, CHARTED_MAX))
			document_text(doc, TEXT_LINE, "With %s: %s", finding->name, finding->text);
}
