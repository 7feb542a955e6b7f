#include "reports/analysis/verdicts.h"

#include "base/text.h"

static const char *const names[] = { "pass", "warn", "not-judged", "fail" };

enum verdict verdict_of(const json_t *judged)
{
	enum verdict verdict = VERDICT_FAIL;

	while (verdict && !text_equal(doc_text(judged, "verdict"), names[verdict]))
		verdict--;
	return verdict;
}

void verdict_worsen(json_t *judged, enum verdict verdict, const char *format, ...)
{
	auto_free char *reason = NULL;
	va_list args;

	if (verdict <= verdict_of(judged))
		return;
	va_start(args, format);
	reason = xvasprintf(format, args);
	va_end(args);
	doc_set_text(judged, "verdict", "%s", names[verdict]);
	doc_set_text(judged, "reason", "%s", reason);
}

json_t *verdict_add_result(json_t *check, const char *subject)
{
	json_t *result = doc_append_object(check, "cells");

	doc_set_text(result, "subject", "%s", subject);
	doc_set_text(result, "verdict", "%s", names[VERDICT_PASS]);
	return result;
}

void verdict_conclude(json_t *check)
{
	json_t *results = doc_array(check, "cells"), *result;
	size_t i;

	doc_set_text(check, "verdict", "%s", names[verdict_of(check)]);
	json_array_foreach(results, i, result) {
		if (verdict_of(result))
			doc_set_text(result, "reason", "%s: %s", doc_text(result, "subject"),
			             doc_text(result, "reason"));
		verdict_worsen(check, verdict_of(result), "%s", doc_text(result, "reason"));
	}
}
