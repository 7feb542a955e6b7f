#include "reports/analysis/run/checksums.h"

struct data_evidence data_evidence_of(const struct trial *trial)
{
	return (struct data_evidence){
		.cell = trial->cell,
		.steps = reading_steps(trial->readings.end),
		.checksum = text_copy(trial->worker.checksum),
		.damage = trial->corrupt ? xstrdup(trial->reason ?: "") : NULL,
	};
}

static void add_corruption(struct summary *summary, struct corruption corruption)
{
	*APPEND(summary->corruptions, summary->corruption_count) = corruption;
	summary->cells[corruption.cell].status = TRIAL_INVALID;
	summary->cells[corruption.earlier_cell].status = TRIAL_INVALID;
	summary->corrupt = true;
}

/* `first_with` maps each amount of work on some data to the first trial that did it. */
static void compare_with_first(struct summary *summary, const struct data_evidence *trials,
                               size_t index, json_t *first_with)
{
	const struct data_evidence *trial = &trials[index], *first;
	auto_free char *work = xasprintf(
		"%s %.0f", summary->cells[trial->cell].facts.spec.data_id ?: "", trial->steps);

	summary->has_checksums = true;
	if (!json_object_get(first_with, work)) {
		doc_set_count(first_with, work, index);
		return;
	}
	first = &trials[doc_count(json_object_get(first_with, work), "")];
	summary->checksums_compared++;
	if (!text_equal(first->checksum, trial->checksum))
		add_corruption(summary,
		               (struct corruption){ trial->cell, first->cell,
		                                    .earlier_checksum = xstrdup(first->checksum),
		                                    .checksum = xstrdup(trial->checksum) });
}

void compare_checksums(struct summary *summary, struct data_evidence *trials, size_t count)
{
	auto_json json_t *first_with = json_object();

	for_each(trial, trials, count) {
		if (trial->damage)
			add_corruption(summary, (struct corruption){ trial->cell, trial->cell,
			                                             TAKE(trial->damage) });
		if (trial->checksum)
			compare_with_first(summary, trials, (size_t)(trial - trials), first_with);
	}
	for_each(trial, trials, count)
		free(trial->checksum);
}
