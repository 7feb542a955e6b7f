#include "reports/pages/run/page.h"

#include "reports/pages/run/section.h"

#define UNFOLDED_CELLS_MAX 6

/* The copies share all that the originals own. */
static struct summary without_probes(const struct summary *summary)
{
	struct summary part = *summary;
	size_t group = 0;

	part.cells = NULL;
	part.findings = NULL;
	part.cell_count = part.finding_count = 0;
	for_each_group(first, summary) {
		size_t size = summary_group_size(summary, first), finding = group++;

		if (first->facts.is_probe)
			continue;
		for_each(cell, first, size)
			*APPEND(part.cells, part.cell_count) = *cell;
		*APPEND(part.findings, part.finding_count) = summary->findings[finding];
	}
	return part;
}

static int read_histories(struct histories *histories, const struct summary *summary,
                          const struct record *record, struct error *err)
{
	histories->manifest = &record->manifest;
	for_each(cell, summary->cells, MIN(summary->cell_count, CHARTED_MAX)) {
		struct trial *trial;

		if (!cell->has_begun)
			continue;
		trial = APPEND(histories->trials, histories->count);
		TRY(record_read_trial(record, cell->shown_trial, trial, err));
	}
	return record_read_samples(record, histories->trials, histories->count, &histories->samples,
	                           err);
}

static void view_free(struct run_view *run)
{
	for_each(trial, run->histories.trials, run->histories.count)
		trial_free(trial);
	free(run->histories.trials);
	json_decref(run->histories.samples);
	free(run->policies.cells);
	free(run->policies.findings);
}

static void note_contests(struct run_view *run)
{
	for_each(contest, run->summary->contests, run->summary->contest_count) {
		if (contest->first->facts.is_probe)
			continue;
		run->contest_count++;
		run->ranked = run->ranked ?: contest->metric;
	}
}

/* With many cells every table is long, and only the sweep's own charts give an overview. */
static void fold_detail(struct document *doc)
{
	for_each(block, doc->blocks, doc->block_count)
		if (block->kind == BLOCK_SECTION && block->section.title &&
		    !text_same(block->section.id, "sweep"))
			block->section.is_folded = true;
}

int run_page(struct document *doc, const struct summary *summary, const struct record *record,
             struct error *err)
{
	CLEANUP(view_free)
	struct run_view run = {
		.summary = summary,
		.policies = without_probes(summary),
		.is_emulated = summary->run.platform.emulated,
	};

	note_contests(&run);
	if (record && run.policies.cell_count)
		TRY(read_histories(&run.histories, summary, record, err));
#define WRITE_SECTION(name) name##_section(doc, &run);
	RUN_SECTIONS(WRITE_SECTION)
	if (run.contest_count && run.policies.cell_count > UNFOLDED_CELLS_MAX)
		fold_detail(doc);
	return 0;
}
