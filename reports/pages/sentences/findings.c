/* Says what a run found: in a sentence for each workload and sweep point, and in one headline. */
#include "reports/analysis/run/run.h"
#include "reports/pages/sentences/sentences.h"

static const struct {
	const char *best, *unit;
} phrases[] = {
	[TOPIC_WRITES] = { "wrote least",
	                   " bytes of physical writes for each byte that the workload wrote" },
	[TOPIC_SPEED] = { "ran fastest", " lookups a second" },
	[TOPIC_REFILLS] = { "read back least", " read back from the SSD for each lookup" },
	[TOPIC_SWAP] = { "swapped least", " swapped out" },
};

static const char *policy_of(const struct summary_cell *cell)
{
	return cell->facts.policy ?: "";
}

static double median_at(const struct finding *finding, size_t place)
{
	return cell_median(finding->cells[place], finding->metric);
}

/* "a, b and c", each as "2.5 under a" if `with_values`. NULL if there are none. */
static char *list_cells(const struct finding *finding, size_t first, size_t end, bool with_values)
{
	const struct metric *metric = topic_metric(finding->topic);
	char *text = NULL;

	for (size_t i = first; i < end; i++)
		text_append(&text, i + 1 == end ? " and " : ", ", "%s%s%s",
		            with_values ? metric_label(metric, median_at(finding, i)).text : "",
		            with_values ? " under " : "", policy_of(finding->cells[i]));
	return text;
}

static char *range_text(const struct metric *metric, double a, double b)
{
	struct label low = metric_label(metric, fmin(a, b)),
		     high = metric_label(metric, fmax(a, b));

	return text_equal(low.text, high.text) ? xstrdup(low.text)
	                                       : xasprintf("%s to %s", low.text, high.text);
}

static char *why_unranked(const struct finding *finding)
{
	auto_free char *leads = NULL;

	for_each(lead, finding->leads, finding->lead_count)
		text_append(&leads, ", and ", "%s's lead over %s", policy_of(lead->better),
		            policy_of(lead->worse));
	if (leads)
		return xasprintf("beyond the noise is only %s", leads);
	for (size_t i = 0; i < finding->cell_count; i++)
		if (finding->cells[i]->trials < 2)
			return xstrdup("one trial is too few to rank them");
	return xstrdup("their differences are within the noise, so they are not ranked");
}

static char *ranking_text(const struct finding *finding)
{
	size_t leaders = finding->ranks[0].count;
	auto_free char *names = list_cells(finding, 0, leaders, false);
	auto_free char *rest = list_cells(finding, leaders, finding->cell_count, true);
	auto_free char *range = range_text(topic_metric(finding->topic), median_at(finding, 0),
	                                   median_at(finding, leaders - 1));
	auto_free char *why = why_unranked(finding);
	const char *unit = phrases[finding->topic].unit;

	if (finding->cell_count == 1)
		return xasprintf("Under the %s policy: %s%s.", names, range, unit);
	if (finding->rank_count == 1)
		return xasprintf("%s gave %s%s; %s.", names, range, unit, why);
	return xasprintf("%s %s%s: %s%s, against %s.", names, phrases[finding->topic].best,
	                 leaders > 1 ? ", within the noise of each other" : "", range, unit, rest);
}

static void add_caveats(struct finding *finding)
{
	auto_free char *unsettled = NULL;

	if (finding->rank_count > 1 && finding->ranks[1].count > 1) {
		size_t first = finding->ranks[0].count;
		auto_free char *tied =
			list_cells(finding, first, first + finding->ranks[1].count, false);

		text_append(&finding->text, " ", "The noise leaves %s unranked.", tied);
	}
	for (size_t i = 0; i < finding->cell_count; i++)
		if (finding->cells[i]->settled != ANSWER_YES)
			text_append(&unsettled, ", ", "%s", policy_of(finding->cells[i]));
	if (unsettled)
		text_append(&finding->text, " ", "Traffic had not settled under %s.", unsettled);
	if (finding->tied_on_writes)
		text_append(&finding->text, " ", "They wrote the same, within the noise.");
}

static void describe_finding(struct finding *finding)
{
	/* A cell's name is its policy, and then what its group has in common. */
	const char *rest = text_after(finding->group->facts.name ?: "", policy_of(finding->group));

	finding->name = xstrdup(text_after(rest ?: "", ", ") ?: "");
	if (finding->rank_count) {
		finding->text = ranking_text(finding);
		add_caveats(finding);
	} else {
		finding->text = xstrdup(finding->cell_count ? "There is no figure to compare."
		                                            : "No cell gave a valid result.");
	}
}

/* NULL if no valid cell has the metric. */
static char *span_text(const struct summary *summary, const struct metric *metric)
{
	struct span span = span_of_valid_cells(summary, metric->name);

	return isnan(span.low) ? NULL : range_text(metric, span.low, span.high);
}

/* With several groups, it is the span of the first topic that any of them has. */
static char *headline_of_groups(const struct summary *summary)
{
	for (enum topic topic = 0; topic < TOPIC_COUNT; topic++) {
		auto_free char *span = span_text(summary, topic_metric(topic));

		if (span)
			return xasprintf("Over %zu workloads or sweep points: %s%s.",
			                 summary->finding_count, span, phrases[topic].unit);
	}
	return xstrdup("No cell gave a valid result.");
}

static char *headline_of_probes(const struct summary *summary)
{
	static const struct {
		const char *metric, *what;
	} figures[] = {
		{ "latency_ns", "idle latency" },
		{ "bandwidth_bytes_per_s", "bandwidth" },
		{ "loaded_latency_ns", "latency at full load" },
		{ "storm_p99_ns", "P99 in a migration storm" },
		{ "verified_bytes", "no mismatch in" },
		{ "ssd_bytes_per_s", "the drive's throughput" },
		{ "smart_ratio", "SMART's count over a known amount" },
	};
	auto_free char *text = NULL;

	for_each(figure, figures, ARRAY_SIZE(figures)) {
		auto_free char *span = span_text(summary, metric_find(figure->metric));

		if (span)
			text_append(&text, "; ", "%s %s", figure->what, span);
	}
	return text ? xasprintf("Measured: %s.", text)
	            : xstrdup("No probe gave a figure that speaks of hardware.");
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
		return xasprintf("Qualified with warnings: %s. %s.", names, reason);
	case VERDICT_FAIL:
		return xasprintf("Failed: %s.", reason);
	default:
		return xasprintf("No verdict, so not qualified: %s.", reason);
	}
}

static char *headline_of(const struct summary *summary)
{
	if (summary->qualification)
		return headline_of_qualification(summary->qualification);
	if (summary->corrupt)
		return xasprintf("Data was corrupted. %s.", summary->corruption);
	if (!summary_has_policies(summary))
		return headline_of_probes(summary);
	if (summary->finding_count == 1)
		return xstrdup(summary->findings[0].text);
	return headline_of_groups(summary);
}

/* Whether the qualification's reason is this counter's, word for word. */
static bool is_the_reason(const struct summary *summary, const struct health_result *counter)
{
	for_each(check, summary->checks, summary->check_count)
		for_each(result, check->results, check->result_count)
			if (result->counter == counter && !result->region &&
			    check->judgement.part == &result->judgement)
				return summary->qualification->judgement.part == &check->judgement;
	return false;
}

static void add_faults(struct summary *summary)
{
	auto_free char *faults = NULL;
	bool is_news = false;

	for_each(counter, summary->health, summary->health_count) {
		if (health_is_faulty(counter)) {
			text_append(&faults, " ", "%s: %s.", counter->name,
			            counter->judgement.reason);
			is_news |= !is_the_reason(summary, counter);
		}
	}
	if (is_news)
		text_append(&summary->headline, " ", "Hardware faults: %s", faults);
}

void sentences_write_findings(struct summary *summary)
{
	for_each(finding, summary->findings, summary->finding_count)
		describe_finding(finding);
	summary->headline = headline_of(summary);
	add_faults(summary);
}
