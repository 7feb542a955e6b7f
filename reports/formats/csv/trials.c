/* One row for each trial, in the order that they ran, with a column for each metric. */
#include "model/record/record.h"
#include "model/validity/validity.h"
#include "reports/formats/csv/fields.h"
#include "reports/formats/format.h"

/* `place` is the trial's among its cell's valid ones. Any other has no figures. */
static void write_row(FILE *out, const struct summary *summary, const struct trial *trial,
                      size_t place, const struct words *keys)
{
	const struct summary_cell *cell = &summary->cells[trial->cell];
	const bool is_valid = trial->status == TRIAL_VALID;

	csv_start_row(out, &cell->facts);
	csv_number(out, (double)trial->number);
	csv_text(out, trial_status_name(trial->status));
	csv_text(out, trial_status_name(cell->status));
	csv_answer(out, is_valid ? answer_of(!flags_text(&trial->flags, FLAG_UNSETTLED))
	                         : ANSWER_UNKNOWN);
	csv_answer(out, is_valid ? answer_of(trial->acted) : ANSWER_UNKNOWN);
	csv_flags(out, &trial->flags);
	csv_answer(out, answer_of(summary->run.platform.emulated));
	for_each_metric_of(metric, summary)
	{
		const struct numbers *values = &cell_metric(cell, metric->name)->values;

		csv_number(out, is_valid && place < values->count ? values->items[place] : NAN);
	}
	csv_end_row(out, keys, &cell->facts);
}

static int write_trials(FILE *out, const struct report *report, struct error *err)
{
	const struct record *record = report->record;
	auto_free size_t *valid_counts =
		xcalloc(record->manifest.cell_count, sizeof(*valid_counts));
	auto_words struct words keys = { 0 };

	csv_sweep_keys(report->summary, &keys);
	fputs("workload,policy,trial,status,cell_status,settled,acted,flags,emulated", out);
	for_each_metric_of(metric, report->summary) fprintf(out, ",%s", metric->name);
	csv_end_heading(out, &keys);
	for (size_t i = 0; i < record->trial_count; i++) {
		auto_trial struct trial trial = { 0 };

		TRY(record_read_trial(record, i, &trial, err));
		validity_review(&record->manifest, &trial);
		write_row(out, report->summary, &trial, valid_counts[trial.cell], &keys);
		valid_counts[trial.cell] += trial.status == TRIAL_VALID;
	}
	return 0;
}

const struct format format_trials_csv = { "trials-csv", NULL, FORMAT_OF_RECORD,
	                                  .write_record = write_trials };
