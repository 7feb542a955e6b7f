#include "reports/pages/sentences/sentences.h"

static void describe_cell(const struct summary *summary, struct summary_cell *cell)
{
	if (cell->was_cut_off)
		text_set(&cell->reason, "its first trial never ended; 'report --format series-csv' "
		                        "shows the samples taken until then");
	else if (cell->status == TRIAL_ABORTED && !cell->has_begun)
		cell->reason =
			xstrdup(summary->was_killed ? "the run left no record of this cell"
		                                    : "the run stopped before this cell began");
	for_each(entry, cell->metrics.items, cell->metrics.count)
		if (!entry->values.count)
			entry->reason = xstrdup("the configuration has no valid trial");
	for_each(projection, cell->projections, cell->projection_count) {
		if (projection->is_behind)
			projection->reason = xstrdup("the workload fell behind its set rate, so "
			                             "its step times are not independent samples");
		else if (isnan(projection->step_ns))
			projection->reason =
				xasprintf("it needs %.0f measured steps, and there are %.0f",
			                  projection->needed_steps, projection->measured_steps);
	}
}

static void describe_corruption(struct summary *summary, const struct corruption *corruption)
{
	struct summary_cell *cell = &summary->cells[corruption->cell];

	if (corruption->recorded)
		text_set(&cell->reason, "%s", corruption->recorded);
	else
		text_set(&cell->reason,
		         "data corruption: the same work gave the checksums %s and %s",
		         corruption->earlier_checksum, corruption->checksum);
	text_set(&summary->cells[corruption->earlier_cell].reason, "%s", cell->reason);
	if (!summary->corruption)
		summary->corruption = xasprintf("%s: %s", cell->facts.name ?: "", cell->reason);
}

static char *cliff_text(const struct cliff *cliff)
{
	struct label quiet = units_bytes(cliff->quiet_bytes),
		     thrashing = units_bytes(cliff->thrashing_bytes);
	double quiet_percent = 100 * cliff->quiet_bytes / cliff->memory_bytes,
	       thrashing_percent = 100 * cliff->thrashing_bytes / cliff->memory_bytes;

	if (isnan(cliff->quiet_bytes) && isnan(cliff->thrashing_bytes))
		return xstrdup("no size gave a valid figure, so the size at which thrashing starts "
		               "is not known");
	if (isnan(cliff->thrashing_bytes))
		return xasprintf("no thrashing up to %s, which is %.0f%% of the workload's memory",
		                 quiet.text, quiet_percent);
	if (isnan(cliff->quiet_bytes))
		return xasprintf(
			"thrashing already at %s, which is %.0f%% of the workload's memory",
			thrashing.text, thrashing_percent);
	return xasprintf(
		"thrashing starts between %s and %s, or %.0f%% and %.0f%% of the workload's memory",
		quiet.text, thrashing.text, quiet_percent, thrashing_percent);
}

void sentences_write(struct summary *summary)
{
	if (summary->was_killed)
		text_set(&summary->run.reason, "the run was killed, or is still going");
	if (summary->run.platform.emulated)
		summary->notice = xstrdup(EMULATED_NOTICE);
	for_each(cell, summary->cells, summary->cell_count)
		describe_cell(summary, cell);
	for_each(corruption, summary->corruptions, summary->corruption_count)
		describe_corruption(summary, corruption);
	for_each(cliff, summary->cliffs, summary->cliff_count)
		cliff->text = cliff_text(cliff);
	sentences_write_reasons(summary);
	sentences_write_findings(summary);
}
