#include "reports/pages/fleet/sentences.h"

#include "reports/pages/sentences/hardware.h"
#include <inttypes.h>

#include "reports/analysis/run/redact.h"

#define NAMED_MAX 3

/* `summary` is the host's own, or a redacted copy. The caller frees the reason. */
static char *reason_from(const struct host_cause *cause, const struct summary *summary)
{
	const size_t at = cause->index;

	switch (cause->kind) {
	case HOST_CAUSE_CORRUPTION:
		return xstrdup(summary->headline ?: "");
	case HOST_CAUSE_QUALIFICATION:
		return xstrdup(summary->qualification->judgement.reason ?: "");
	case HOST_CAUSE_CHECK:
		return xstrdup(summary->checks[at].judgement.reason ?: summary->checks[at].planned.name ?: "");
	case HOST_CAUSE_HEALTH:
		return hardware_fault(&summary->health[at], false);
	case HOST_CAUSE_PARTIAL_RUN:
		return xasprintf("the run is partial: %s", summary->run.reason ?: "");
	case HOST_CAUSE_FAILED_CELL:
		return xasprintf("%s is %s: %s", summary->cells[at].facts.name ?: "",
		                 trial_status_name(summary->cells[at].status),
		                 summary->cells[at].reason ?: "");
	case HOST_CAUSE_LACKS_CELL:
		return xasprintf("it lacks %s, or ran another workload as that than most hosts did",
		                 cause->model->name);
	case HOST_CAUSE_DID_NOTHING:
		return xasprintf("unlike on most hosts, %s did nothing", cause->model->name);
	case HOST_CAUSE_LACKS_METRIC:
		return xasprintf("unlike on most hosts, %s has no %s", cause->model->name,
		                 cause->metric->name);
	default:
		return NULL;
	}
}

static char *reason_of(const struct host *host, bool is_redacted)
{
	auto_summary struct summary redacted = { 0 };

	if (host->cause.kind == HOST_CAUSE_NO_RESULT)
		return xstrdup(is_redacted ? "it left no result" : host->result->problem);
	if (!is_redacted || host->cause.kind == HOST_CAUSE_NONE)
		return reason_from(&host->cause, &host->result->summary);
	schema_copy(&summary_schema, &host->result->summary, &redacted);
	summary_redact(&redacted);
	return reason_from(&host->cause, &redacted);
}

/* The second sentence: which hosts to look at. */
static void name_hosts(struct fleet *fleet)
{
	auto_words struct words troubled = { 0 };
	auto_words struct words outlying = { 0 };
	auto_free char *sentence = NULL;

	for (enum host_verdict verdict = 0; verdict < HOST_WARN; verdict++)
		for_each(host, fleet->hosts, fleet->host_count)
			if (host->verdict == verdict)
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
	static const char *const outcomes[HOST_VERDICTS] = {
		[HOST_MISSING] = "gave no result",
		[HOST_ERROR] = "did not finish",
		[HOST_FAIL] = "failed",
		[HOST_NOT_JUDGED] = "not judged",
		[HOST_WARN] = "passed with warnings",
		[HOST_PASS] = "passed",
	};
	auto_free char *tally = NULL;

	for_each(host, fleet->hosts, fleet->host_count)
		host->reason = reason_of(host, fleet->is_redacted);
	for (size_t verdict = HOST_VERDICTS; verdict-- > 0;)
		if (fleet->counts[verdict])
			text_append(&tally, ", ", "%" PRIu64 " %s", fleet->counts[verdict],
			            outcomes[verdict]);
	fleet->finding = xasprintf("Of %zu hosts, %s.", fleet->host_count, tally ?: "none");
	name_hosts(fleet);
}
