#include "reports/pages/verdicts.h"

static const struct {
	enum tone tone;
	enum case_outcome outcome;
} looks[VERDICT_COUNT] = {
	[VERDICT_NOT_JUDGED] = { TONE_UNSURE, CASE_SKIPPED },
	[VERDICT_PASS] = { TONE_GOOD, CASE_PASSED },
	[VERDICT_WARN] = { TONE_WARNING, CASE_PASSED },
	[VERDICT_FAIL] = { TONE_BAD, CASE_FAILED },
};

enum tone verdict_tone(enum verdict verdict)
{
	return looks[verdict].tone;
}

void table_add_verdict(struct table *table, enum verdict verdict)
{
	table_add(table, "%s", verdict_name(verdict))->tone = verdict_tone(verdict);
}

void verdict_add_case(struct document *doc, const char *group, const char *name,
                      enum verdict verdict, const char *reason)
{
	auto_free char *message =
		xasprintf("%s%s", verdict == VERDICT_WARN ? "warn: " : "", reason ?: "");

	document_case(doc, group, name, looks[verdict].outcome, message);
}
