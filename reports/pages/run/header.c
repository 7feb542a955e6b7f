/* The title and the headline. */
#include "reports/pages/run/section.h"
#include "reports/pages/verdicts.h"

static enum tone tone_of(const struct summary *summary)
{
	if (summary->qualification)
		return verdict_tone(summary->qualification->judgement.verdict);
	for_each(counter, summary->health, summary->health_count)
		if (health_is_faulty(counter))
			return TONE_BAD;
	return summary_exit_status(summary) == STATUS_OK ? TONE_NONE : TONE_BAD;
}

void header_section(struct document *doc, const struct run_view *run)
{
	const struct summary *summary = run->summary;
	const struct run_facts *facts = &summary->run;
	auto_free char *title =
		xasprintf("%s on %s, Linux %s", facts->profile.name ?: "",
	                  facts->platform.hostname ?: "", facts->platform.kernel ?: "");

	if (facts->label && *facts->label)
		text_append(&title, " ", "(%s)", facts->label);
	doc->title = document_keep(doc, "%s", text_flatten(title));
	doc->date = document_keep(doc, "%.10s", facts->started ?: "");
	doc->headline = document_keep(doc, "%s", summary->headline ?: "");
	doc->footer = document_keep(doc, "Measured by tierbench %s, starting %s.",
	                            facts->tool_version ?: "", facts->started ?: "");
	doc->verdict = tone_of(summary);
}
