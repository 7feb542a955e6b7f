#include "reports/analysis/run/run.h"

#include "reports/analysis/recommend/contest.h"

struct span span_of_valid_cells(const struct summary *summary, const char *metric)
{
	struct span span = { NAN, NAN };

	for_each(cell, summary->cells, summary->cell_count) {
		const struct summary_metric *entry = cell_metric(cell, metric);

		if (cell_is_valid(cell) && !entry->emulated)
			span = (struct span){ fmin(span.low, entry->median),
				              fmax(span.high, entry->median) };
	}
	return span;
}

static void find_cut_off_cell(const struct record *record, struct summary *summary)
{
	auto_json json_t *last = summary->was_killed ? record_last_sample(record) : NULL;

	if (last && doc_count(last, "cell") < summary->cell_count)
		summary->cells[doc_count(last, "cell")].was_cut_off =
			!summary->cells[doc_count(last, "cell")].has_begun;
}

int analyse_run(const struct record *record, struct summary *summary, struct error *err)
{
	const struct manifest *manifest = &record->manifest;

	*summary = (struct summary){ .was_killed = manifest->facts.status == RUN_RUNNING };
	schema_copy(&run_facts_schema, &manifest->facts, &summary->run);
	if (summary->was_killed)
		summary->run.status = RUN_PARTIAL;

	/* Each step may use what those before it found. */
	TRY(summarize_cells(record, summary, err));
	find_cut_off_cell(record, summary);
	measure_slowdowns(summary);
	project_stragglers(summary);
	judge_metrics(summary, manifest);
	judge_cards(summary, manifest);
	judge_health(summary, manifest);
	judge_device(summary);
	recommend_policies(summary);
	find_cliffs(summary);
	return 0;
}
