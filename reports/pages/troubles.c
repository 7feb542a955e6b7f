#include "reports/pages/troubles.h"

#include "reports/pages/sentences/hardware.h"

char *trouble_text(const struct trouble *trouble, const struct summary *summary)
{
	const size_t at = trouble->index;

	switch (trouble->kind) {
	case TROUBLE_CORRUPTION:
		return xstrdup(summary->headline ?: "");
	case TROUBLE_QUALIFICATION:
		return xstrdup(summary->qualification->judgement.reason ?: "");
	case TROUBLE_CHECK:
		return xstrdup(summary->checks[at].judgement.reason ?: summary->checks[at].planned.name ?: "");
	case TROUBLE_HEALTH:
		return hardware_fault(&summary->health[at], false);
	case TROUBLE_PARTIAL_RUN:
		return xasprintf("the run is partial: %s", summary->run.reason ?: "");
	case TROUBLE_FAILED_CELL:
		return xasprintf("%s is %s: %s", summary->cells[at].facts.name ?: "",
		                 trial_status_name(summary->cells[at].status),
		                 summary->cells[at].reason ?: "");
	case TROUBLE_LACKS_CELL:
		return xasprintf("its configuration %s is missing, or has a different workload "
		                 "than on most hosts",
		                 trouble->model->name);
	case TROUBLE_DID_NOTHING:
		return xasprintf("the policy of %s never acted here, but did on most hosts",
		                 trouble->model->name);
	case TROUBLE_LACKS_METRIC:
		return xasprintf("%s has no figure for %s here, but has one on most hosts",
		                 trouble->model->name, trouble->metric->name);
	default:
		return NULL;
	}
}

char *outcome_sentence(const char *subject, const struct result *result)
{
	static const char *const phrases[GRADES] = {
		[GRADE_MISSING] = "gave no result",
		[GRADE_ERROR] = "did not finish",
		[GRADE_FAIL] = "failed",
		[GRADE_NOT_JUDGED] = "was not fully judged",
		[GRADE_WARN] = "passed with a warning",
		[GRADE_PASS] = "passed",
	};
	const struct outcome outcome = outcome_of(result);
	const struct trouble *trouble = &outcome.trouble;
	auto_free char *why = text_copy(result->problem) ?: trouble_text(trouble, &result->summary);
	auto_free char *what = xstrdup(phrases[outcome.grade]);

	if (trouble->kind == TROUBLE_CORRUPTION)
		return xasprintf("%s had corrupt data.", subject);
	if (trouble->kind == TROUBLE_CHECK && outcome.grade == GRADE_FAIL)
		text_append(&what, " ", "the check %s",
		            result->summary.checks[trouble->index].planned.name ?: "");
	if (why && *why && why[strlen(why) - 1] == '.')
		why[strlen(why) - 1] = '\0';
	return xasprintf("%s %s%s%s.", subject, what, why ? ": " : "", why ?: "");
}
