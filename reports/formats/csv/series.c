/*
 * One row for each sample of each trial. Bytes and lookups are of the interval since the row
 * before, shares are over that interval, and residency is at its end.
 */
#include "model/mechanism.h"
#include "model/record/record.h"
#include "reports/formats/csv/fields.h"
#include "reports/formats/format.h"

#define COMMON_METRICS                                                                             \
	"lookups app_write_bytes fast_access_share slow_access_share pool_access_share "           \
	"ssd_access_share resident_fast_bytes resident_slow_bytes resident_pool_bytes "            \
	"swapped_bytes demote_bytes promote_bytes swap_out_bytes swap_in_bytes ssd_write_bytes "   \
	"ssd_read_bytes psi_memory_some_share psi_io_some_share"

struct series {
	FILE *out;
	const struct report *report;
	struct words metrics, keys;
	json_t *previous; /* sample */
	double start_ns;  /* of its trial */
};

static void series_free(struct series *series)
{
	words_free(&series->metrics);
	words_free(&series->keys);
	json_decref(series->previous);
}

static bool are_of_one_trial(const json_t *a, const json_t *b)
{
	return a && doc_count(a, "cell") == doc_count(b, "cell") &&
	       doc_count(a, "trial") == doc_count(b, "trial") &&
	       doc_count(a, "sitting") == doc_count(b, "sitting");
}

static void write_row(const struct series *series, const json_t *from, const json_t *to)
{
	const struct summary *summary = series->report->summary;
	const struct summary_cell *cell = &summary->cells[doc_count(to, "cell")];
	FILE *out = series->out;

	csv_start_row(out, &cell->facts);
	csv_number(out, (double)doc_count(to, "trial"));
	csv_number(out, (double)doc_count(to, "sitting"));
	csv_text(out, trial_status_name(cell->status));
	csv_answer(out, answer_of(summary->run.platform.emulated));
	csv_text(out, reading_phase(to));
	csv_number(out, reading_time_ns(to) - series->start_ns);
	csv_number(out, reading_time_ns(to) - reading_time_ns(from));
	for_each(name, series->metrics.items, series->metrics.count)
		csv_number(out, metric_over(*name, &series->report->record->manifest, from, to));
	csv_end_row(out, &series->keys, &cell->facts);
}

static void take_sample(void *context, json_t *sample)
{
	struct series *series = context;

	if (doc_count(sample, "cell") >= series->report->summary->cell_count)
		return;
	if (are_of_one_trial(series->previous, sample))
		write_row(series, series->previous, sample);
	else
		series->start_ns = reading_time_ns(sample);
	json_decref(series->previous);
	series->previous = json_incref(sample);
}

static bool is_on_in_run(const struct mechanism *mechanism, const struct summary *summary)
{
	for_each(cell, summary->cells, summary->cell_count)
		if (mechanism_is_on(mechanism, cell->facts.placement, cell->facts.controllers))
			return true;
	return false;
}

static int write_series(FILE *out, const struct report *report, struct error *err)
{
	CLEANUP(series_free) struct series series = { out, report };

	words_split(&series.metrics, COMMON_METRICS, ' ');
	for_each_mechanism(mechanism)
		if (mechanism->timeline && is_on_in_run(mechanism, report->summary))
			for_each(line, mechanism->timeline->lines, TIMELINE_LINES_MAX)
				if (line->metric)
					words_add_once(&series.metrics, "%s", line->metric);
	csv_sweep_keys(report->summary, &series.keys);
	fputs("workload,policy,trial,resumed,cell_status,emulated,phase,time_ns,interval_ns", out);
	for_each(name, series.metrics.items, series.metrics.count)
		fprintf(out, ",%s", *name);
	csv_end_heading(out, &series.keys);
	return record_visit_samples(report->record, take_sample, &series, err);
}

const struct format format_series_csv = { "series-csv", NULL, FORMAT_OF_RECORD,
	                                  .write_record = write_series };
