/* For CI servers: a case for the run, and for each cell, check and fault of a card. */
#include "reports/pages/run/section.h"
#include "reports/pages/verdicts.h"

static enum case_outcome outcome_of(const struct summary_cell *cell)
{
	if (cell_has_failed(cell))
		return CASE_ERROR;
	return cell_is_valid(cell) ? CASE_PASSED : CASE_SKIPPED;
}

/* A check gives only its gravest reason, so each fault of a card is a case too. */
static void add_card_findings(struct document *doc, const struct summary *summary)
{
	for_each(counter, summary->health, summary->health_count) {
		if (summary_card_is_untested(
			    summary, platform_card(&summary->run.platform, counter->subject)))
			continue;
		for (size_t i = 0; i < counter->finding_count; i++) {
			const struct judgement *judgement = &counter->findings[i].judgement;

			if (judgement->reason)
				verdict_add_case(
					doc, "tierbench.card",
					document_keep(doc, "%s, finding %zu", counter->name, i + 1),
					judgement->verdict, judgement->reason);
		}
	}
}

void cases_section(struct document *doc, const struct run_view *run)
{
	const struct summary *summary = run->summary;
	const struct run_facts *facts = &summary->run;
	const struct qualification *qualification = summary->qualification;

	doc->suite.name = document_keep(doc, "%s", facts->profile.name ?: "");
	doc->suite.host = document_keep(doc, "%s", facts->platform.hostname ?: "");
	doc->suite.started = document_keep(doc, "%s", facts->started ?: "");
	doc->suite.duration_ns = fmax(facts->duration_ns, 0);

	document_case(doc, "tierbench.run", "complete",
	              facts->status == RUN_COMPLETE ? CASE_PASSED : CASE_ERROR, facts->reason);
	if (summary->corrupt)
		document_case(doc, "tierbench.run", "data intact", CASE_FAILED,
		              summary->corruption);
	if (qualification)
		verdict_add_case(doc, "tierbench.run", "qualified",
		                 qualification->judgement.verdict, qualification->judgement.reason);
	for_each(cell, summary->cells, summary->cell_count)
		document_case(doc, "tierbench.cell", name_of(cell), outcome_of(cell), cell->reason);
	for_each(check, summary->checks, summary->check_count)
		verdict_add_case(doc, "tierbench.check", check->planned.name ?: "",
		                 check->judgement.verdict, check->judgement.reason);
	add_card_findings(doc, summary);
}
