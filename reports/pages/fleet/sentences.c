#include "reports/pages/fleet/sentences.h"

#include <inttypes.h>

#include "reports/analysis/run/redact.h"
#include "reports/pages/troubles.h"

#define NAMED_MAX 3

static char *reason_of(const struct host *host, bool is_redacted)
{
	auto_summary struct summary redacted = { 0 };

	if (host->outcome.trouble.kind == TROUBLE_NO_RESULT)
		return xstrdup(is_redacted ? "it left no result" : host->result->problem);
	if (!is_redacted || host->outcome.trouble.kind == TROUBLE_NONE)
		return trouble_text(&host->outcome.trouble, &host->result->summary);
	schema_copy(&summary_schema, &host->result->summary, &redacted);
	summary_redact(&redacted);
	return trouble_text(&host->outcome.trouble, &redacted);
}

/* The second sentence: which hosts to look at. */
static void name_hosts(struct fleet *fleet)
{
	auto_words struct words troubled = { 0 };
	auto_words struct words outlying = { 0 };
	auto_free char *sentence = NULL;

	for (enum grade verdict = 0; verdict < GRADE_WARN; verdict++)
		for_each(host, fleet->hosts, fleet->host_count)
			if (host->outcome.grade == verdict)
				words_add(&troubled, "%s", host->name);
	for_each(host, fleet->hosts, fleet->host_count)
		if (host->outlier_count)
			words_add(&outlying, "%s", host->name);
	if (troubled.count) {
		auto_free char *list = words_join_first(&troubled, ", ", NAMED_MAX);

		sentence = xasprintf("%s did not pass", list);
	}
	if (outlying.count) {
		auto_free char *list = words_join_first(&outlying, ", ", NAMED_MAX);

		text_append(&sentence, "; ", "%s %s from the fleet", list,
		            outlying.count == 1 ? "stands out" : "stand out");
	}
	if (sentence)
		text_append(&fleet->finding, " ", "%s.", sentence);
}

void fleet_describe(struct fleet *fleet)
{
	static const char *const outcomes[GRADES] = {
		[GRADE_MISSING] = "gave no result",
		[GRADE_ERROR] = "did not finish",
		[GRADE_FAIL] = "failed",
		[GRADE_NOT_JUDGED] = "could not be judged",
		[GRADE_WARN] = "passed with warnings",
		[GRADE_PASS] = "passed",
	};
	auto_free char *tally = NULL;

	for_each(host, fleet->hosts, fleet->host_count)
		host->reason = reason_of(host, fleet->is_redacted);
	for (size_t verdict = GRADES; verdict-- > 0;)
		if (fleet->counts[verdict])
			text_append(&tally, ", ", "%" PRIu64 " %s", fleet->counts[verdict],
			            outcomes[verdict]);
	fleet->finding = xasprintf("Of %zu hosts, %s.", fleet->host_count, tally ?: "none");
	name_hosts(fleet);
}
