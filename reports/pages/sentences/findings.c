/* Says what a run found: in a sentence for each workload and sweep point, and in one headline. */
#include "reports/analysis/run/run.h"
#include "reports/pages/sentences/advice.h"
#include "reports/pages/sentences/hardware.h"
#include "reports/pages/sentences/sentences.h"

#define FAULTS_NAMED_MAX 4

/* It frees the advice. */
static char *both_sentences(struct advice advice)
{
	char *text =
		xasprintf("%s%s%s", advice.answer, advice.detail ? " " : "", advice.detail ?: "");

	advice_free(&advice);
	return text;
}

static void describe_finding(const struct summary *summary, struct finding *finding)
{
	const struct cell_facts *first = &finding->group->facts;
	/* A cell's name is its policy, and then what its group has in common. */
	const char *rest = text_after(first->name ?: "", first->policy ?: "");

	finding->name = xstrdup(text_after(rest ?: "", ", ") ?: "");
	finding->text =
		both_sentences(advice_on_contest(summary, &summary->contests[finding->contest]));
}

/* NULL if no valid cell has the metric. */
static char *span_text(const struct summary *summary, const struct metric *metric)
{
	struct span span = span_of_valid_cells(summary, metric->name);

	return isnan(span.low) ? NULL : metric_range_text(metric, span.low, span.high);
}

static char *headline_of_probes(const struct summary *summary)
{
	static const struct {
		const char *metric, *what;
	} figures[] = {
		{ "latency_ns", "idle latency" },
		{ "bandwidth_bytes_per_s", "bandwidth" },
		{ "loaded_latency_ns", "latency at full load" },
		{ "storm_p99_ns", "P99 latency during heavy page migration" },
		{ "verified_bytes", "no data errors in" },
		{ "ssd_bytes_per_s", "SSD throughput" },
		{ "smart_ratio",
		  "ratio of the SSD's own write count (SMART) to the bytes written" },
	};
	auto_free char *text = NULL;

	for_each(figure, figures, ARRAY_SIZE(figures)) {
		auto_free char *span = span_text(summary, metric_find(figure->metric));

		if (span)
			text_append(&text, "; ", "%s %s", figure->what, span);
	}
	return text ? xasprintf("Measured: %s.", text)
	            : xstrdup("No probe gave a valid measurement of real hardware.");
}

/* If a card was tested, what is known of it is worth saying all the same. */
static char *headline_of_no_verdict(const struct qualification *whole)
{
	char *text = xasprintf("No verdict, so not qualified: %s.", whole->judgement.reason);

	if (whole->region_count)
		text_append(
			&text, " ", "Checks: %zu passed, %zu warned, none failed, %zu not judged.",
			(size_t)whole->checks[VERDICT_PASS], (size_t)whole->checks[VERDICT_WARN],
			(size_t)whole->checks[VERDICT_NOT_JUDGED]);
	return text;
}

static char *headline_of_qualification(const struct qualification *whole)
{
	const char *reason = whole->judgement.reason;
	auto_free char *names = NULL;

	for_each(region, whole->regions, whole->region_count)
		text_append(&names, ", ", "%s", region->name);
	switch (whole->judgement.verdict) {
	case VERDICT_PASS:
		return xasprintf("Qualified: %s passed every check.", names);
	case VERDICT_WARN:
		return xasprintf("Qualified with warnings: %s; %s.", names, reason);
	case VERDICT_FAIL:
		return xasprintf("Failed: %s.", reason);
	default:
		return headline_of_no_verdict(whole);
	}
}

/* Whether the qualification's reason is this counter's. */
static bool is_the_reason(const struct summary *summary, const struct health_result *counter)
{
	for_each(check, summary->checks, summary->check_count)
		for_each(result, check->results, check->result_count)
			if (result->counter == counter &&
			    check->judgement.part == &result->judgement)
				return summary->qualification->judgement.part == &check->judgement;
	return false;
}

/* "Hardware faults: ...", of those that the verdict has not named; or NULL. */
static char *faults_text(const struct summary *summary)
{
	auto_words struct words faults = { 0 };
	auto_free char *list = NULL;

	for_each(counter, summary->health, summary->health_count) {
		auto_free char *fault = hardware_fault(counter, true);

		if (health_is_faulty(counter) && !is_the_reason(summary, counter))
			words_add(&faults, "%s", fault);
	}
	list = words_join_first(&faults, "; ", FAULTS_NAMED_MAX);
	return faults.count ? xasprintf("Hardware faults: %s", list) : NULL;
}

static char *failed_checks_text(const struct summary *summary)
{
	const struct check *first = NULL;
	size_t count = 0;

	for_each(check, summary->checks, summary->check_count) {
		if (check->judgement.verdict == VERDICT_FAIL) {
			first = first ?: check;
			count++;
		}
	}
	if (count > 1)
		return xasprintf("%zu checks failed, starting with %s (%s)", count,
		                 first->planned.name ?: "", first->judgement.reason ?: "");
	return first ? xasprintf("The check %s failed (%s)", first->planned.name ?: "",
	                         first->judgement.reason ?: "")
	             : NULL;
}

static char *unfinished_text(const struct summary *summary)
{
	const struct summary_cell *first = NULL;
	size_t count = 0;

	if (summary->run.status != RUN_COMPLETE)
		return xstrdup("The run did not finish");
	for_each(cell, summary->cells, summary->cell_count) {
		first = first || !cell_has_failed(cell) ? first : cell;
		count += cell_has_failed(cell);
	}
	if (count > 1)
		return xasprintf("%zu configurations are invalid or aborted, and do not count",
		                 count);
	return first ? xasprintf("The configuration %s is %s, and does not count",
	                         first->facts.name ?: "", trial_status_name(first->status))
	             : NULL;
}

/* What has gone wrong comes first, and then only one sentence of the answer has room. */
static char *headline_of(const struct summary *summary)
{
	CLEANUP(advice_free) struct advice advice = { 0 };
	auto_free char *faults = faults_text(summary);
	auto_free char *trouble = NULL;

	if (summary->qualification || summary->corrupt) {
		advice.answer =
			summary->qualification
				? headline_of_qualification(summary->qualification)
				: xasprintf("Data was corrupted in %s.", summary->corruption);
		return faults ? xasprintf("%s %s.", advice.answer, faults) : TAKE(advice.answer);
	}
	trouble = failed_checks_text(summary) ?: unfinished_text(summary);
	if (faults)
		text_append(&trouble, "; ", "%s", faults);
	advice = summary_has_policies(summary) ? advice_on_run(summary)
	                                       : (struct advice){ headline_of_probes(summary) };
	if (trouble)
		return xasprintf("%s. %s", trouble, advice.answer);
	return both_sentences((struct advice){ TAKE(advice.answer), TAKE(advice.detail) });
}

void sentences_write_findings(struct summary *summary)
{
	for_each(finding, summary->findings, summary->finding_count)
		describe_finding(summary, finding);
	summary->headline = headline_of(summary);
}
