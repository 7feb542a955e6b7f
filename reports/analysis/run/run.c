#include "reports/analysis/run/run.h"

int analyse_run(const struct record *record, struct summary *summary, struct error *err)
{
	const struct manifest *manifest = &record->manifest;

	*summary = (struct summary){ .was_killed = manifest->facts.status == RUN_RUNNING };
	schema_copy(&run_facts_schema, &manifest->facts, &summary->run);
	if (summary->was_killed)
		summary->run.status = RUN_PARTIAL;

	/* Each step may use what those before it found. */
	TRY(summarize_cells(record, summary, err));
	project_stragglers(summary);
	judge_metrics(summary, manifest);
	judge_health(summary, manifest);
	judge_device(summary);
	rank_policies(summary);
	find_cliffs(summary);
	return 0;
}
