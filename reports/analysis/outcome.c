#include "reports/analysis/outcome.h"

const char *const grade_names[GRADES] = {
	"missing", "error", "fail", "not-judged", "warn", "pass"
};
const struct schema grade_schema = SCHEMA_ENUM(grade_names);

static const enum grade grades[VERDICT_COUNT] = {
	[VERDICT_PASS] = GRADE_PASS,
	[VERDICT_WARN] = GRADE_WARN,
	[VERDICT_NOT_JUDGED] = GRADE_NOT_JUDGED,
	[VERDICT_FAIL] = GRADE_FAIL,
};

enum verdict grade_verdict(enum grade grade)
{
	for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
		if (grades[verdict] == grade)
			return verdict;
	return VERDICT_FAIL;
}

void outcome_worsen(struct outcome *outcome, enum verdict verdict, struct trouble trouble)
{
	if (grades[verdict] < outcome->grade)
		*outcome = (struct outcome){ grades[verdict], trouble };
}

static struct trouble why_unfinished(const struct summary *summary)
{
	for (size_t i = 0; !summary->run.reason && i < summary->cell_count; i++)
		if (cell_has_failed(&summary->cells[i]))
			return (struct trouble){ TROUBLE_FAILED_CELL, i };
	return (struct trouble){ TROUBLE_PARTIAL_RUN };
}

struct outcome outcome_of(const struct result *result)
{
	const struct summary *summary = &result->summary;
	struct outcome outcome = { GRADE_PASS };

	if (result->problem)
		return (struct outcome){ GRADE_MISSING, { TROUBLE_NO_RESULT } };
	if (summary->corrupt)
		return (struct outcome){ GRADE_FAIL, { TROUBLE_CORRUPTION } };
	if (summary->qualification)
		outcome_worsen(&outcome, summary->qualification->judgement.verdict,
		               (struct trouble){ TROUBLE_QUALIFICATION });
	for (size_t i = 0; i < summary->check_count; i++)
		outcome_worsen(&outcome, summary->checks[i].judgement.verdict,
		               (struct trouble){ TROUBLE_CHECK, i });
	for (size_t i = 0; i < summary->health_count; i++)
		if (health_is_faulty(&summary->health[i]))
			outcome_worsen(&outcome, summary->health[i].judgement.verdict,
			               (struct trouble){ TROUBLE_HEALTH, i });
	if (outcome.grade != GRADE_FAIL && summary_exit_status(summary) == STATUS_CANNOT_RUN)
		return (struct outcome){ GRADE_ERROR, why_unfinished(summary) };
	return outcome;
}

enum exit_status outcome_exit_status(const struct outcome *outcome, bool is_strict)
{
	if (outcome->trouble.kind == TROUBLE_CORRUPTION)
		return STATUS_CORRUPTION;
	if (outcome->grade == GRADE_FAIL)
		return STATUS_CHECK_FAILED;
	if (outcome->grade < GRADE_FAIL || (is_strict && outcome->grade == GRADE_NOT_JUDGED))
		return STATUS_CANNOT_RUN;
	return STATUS_OK;
}
