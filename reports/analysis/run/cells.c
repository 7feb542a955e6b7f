/* Sums up the trials of each cell. They are read one at a time, and only their figures are kept. */
#include "base/alloc.h"
#include "base/histogram.h"
#include "model/metrics/app.h"
#include "model/validity/validity.h"
#include "reports/analysis/run/checksums.h"
#include "reports/analysis/run/run.h"
#include "reports/analysis/stats.h"

/* What is gathered for the cell in hand, beside what the summary keeps. */
struct tally {
	struct histogram histograms[HISTOGRAM_KINDS];
	json_t *curves; /* an array, with one for each valid trial of a probe */
};

static void add_number(struct numbers *numbers, double value)
{
	*APPEND(numbers->items, numbers->count) = value;
}

static double median_of(const struct numbers *numbers)
{
	auto_sample struct sample sample = sample_of(numbers->items, numbers->count);

	return sample_median(&sample);
}

/* Both of these leave what is there if there is nothing to put in its place. */
static void update_text(char **text, const char *later)
{
	if (later && *later)
		text_set(text, "%s", later);
}

static void *update_copy(const struct schema *schema, void *copy, const void *later)
{
	if (!later)
		return copy;
	if (copy)
		schema_free(schema, copy);
	copy = copy ?: xcalloc(1, schema->size);
	schema_copy(schema, later, copy);
	return copy;
}

/* It is missing from any trials that the cell has already. */
static void add_metric(struct summary_cell *cell, const struct metric *metric,
                       const struct manifest *manifest)
{
	struct summary_metric *entry = APPEND(cell->metrics.items, cell->metrics.count);

	schema_read(&summary_metric_schema, NULL, entry);
	entry->metric = metric;
	entry->emulated = metric->timed && manifest->facts.platform.emulated;
	while (entry->values.count < cell->trials)
		add_number(&entry->values, NAN);
	entry->reason =
		cell->trials ? xstrdup("the command reported it in only some of the trials") : NULL;
}

static void add_app_metric(struct summary_cell *cell, const char *name,
                           const struct manifest *manifest)
{
	auto_free char *full = xasprintf(APP_METRIC_PREFIX "%s", name);
	auto_free struct metric *metric = app_metric_of(&manifest->facts.app_metrics, full);

	if (metric && !cell_metric(cell, metric->name)->metric)
		add_metric(cell, TAKE(metric), manifest);
}

static void begin_cell(struct summary_cell *cell, const struct manifest_cell *planned,
                       const struct manifest *manifest)
{
	const struct app_metrics *declared = &manifest->facts.app_metrics;

	*cell = (struct summary_cell){ .status = TRIAL_VALID, .checksum_steps = NAN };
	schema_copy(&cell_facts_schema, &planned->facts, &cell->facts);
	cell->workload_id = text_copy(planned->facts.spec.workload_id);
	/* The trials add to these, so they cannot be shared with the manifest. */
	json_decref(cell->facts.knobs);
	cell->facts.knobs = json_copy(planned->facts.knobs) ?: json_object();

	for_each_metric(metric)
		add_metric(cell, metric, manifest);
	for_each(own, declared->items, planned->facts.spec.command ? declared->count : 0)
		add_app_metric(cell, own->name ?: "", manifest);
	/* A check on a figure that never came must say why. */
	for_each(check, manifest->checks, planned->facts.spec.command ? manifest->check_count : 0)
		add_app_metric(cell, text_after(check->metric ?: "", APP_METRIC_PREFIX) ?: "",
		               manifest);
}

static void add_value(struct summary_metric *entry, const struct manifest *manifest,
                      const struct trial *trial)
{
	struct evaluation evaluation;
	double value = metric_of_trial(entry->metric, manifest, trial, &evaluation);

	add_number(&entry->values, value);
	if (isnan(value)) {
		update_text(&entry->reason, evaluation.reason);
		entry->lacks_feature = evaluation.lacks_feature;
	}
	update_text(&entry->method, evaluation.method);
	entry->lower_bound |= evaluation.lower_bound;
	entry->grain = MAX(entry->grain, evaluation.grain);
	entry->uncertainty = fmax(entry->uncertainty, evaluation.uncertainty);
	if (evaluation.samples >= 0)
		entry->samples = fmax(entry->samples, 0) + floor(evaluation.samples);
}

static void add_whole_trial(struct whole_trial *whole, const struct manifest *manifest,
                            const struct trial *trial)
{
	const json_t *start = trial->readings.start, *end = trial->readings.end;

	add_number(&whole->demote_bytes, metric_over("demote_bytes", manifest, start, end));
	add_number(&whole->promote_bytes, metric_over("promote_bytes", manifest, start, end));
	add_number(&whole->swap_out_bytes, metric_over("swap_out_bytes", manifest, start, end));
	add_number(&whole->swap_in_bytes, metric_over("swap_in_bytes", manifest, start, end));
}

static void add_valid_trial(struct summary_cell *cell, struct tally *tally,
                            const struct manifest *manifest, const struct trial *trial)
{
	const char *name;
	json_t *figure;

	json_object_foreach(trial->worker.app, name, figure)
		add_app_metric(cell, name, manifest);
	if (!working_set_is_known(cell->working_set))
		cell->working_set = update_copy(&working_set_facts_schema, cell->working_set,
		                                trial->worker.working_set);
	if (!cell->checksum) {
		update_text(&cell->checksum, trial->worker.checksum);
		update_text(&cell->isa, trial->worker.isa);
		update_text(&cell->input_method, trial->worker.input_method);
		cell->floor = update_copy(&floor_facts_schema, cell->floor, trial->worker.floor);
		cell->checksum_steps = reading_steps(trial->readings.end);
	}
	if (!cell->row_heat_count && trial->worker.placement)
		for_each(rows, trial->worker.placement->classes,
		         trial->worker.placement->class_count)
			*APPEND(cell->row_heat, cell->row_heat_count) = *rows;
	cell->trials++;
	cell->has_valid_trial = true;
	cell->acted |= trial->acted;
	flags_merge(&cell->flags, &trial->flags);
	cell->settled = answer_of(!flags_text(&cell->flags, FLAG_UNSETTLED));

	add_number(&cell->warmup_steps, trial->warmup.steps);
	add_whole_trial(&cell->whole_trial, manifest, trial);
	for_each(entry, cell->metrics.items, cell->metrics.count)
		add_value(entry, manifest, trial);
	for (size_t kind = 0; kind < HISTOGRAM_KINDS; kind++)
		histogram_merge_json(&tally->histograms[kind], trial->window.histograms[kind]);
	json_array_append(tally->curves, doc_get(trial->window.probe, "curve"));
}

/* The run ended it for a reason that is no fault of its own, so its cell's other trials stand. */
static bool was_only_interrupted(const struct trial *trial)
{
	switch (trial->stopped_by) {
	case STOP_SIGNAL:
	case STOP_WRITE_BUDGET:
	case STOP_DISK_SPACE:
	case STOP_DEADLINE:
		return true;
	default:
		return false;
	}
}

static void add_trial(struct summary_cell *cell, struct tally *tally,
                      const struct manifest *manifest, const struct trial *trial, size_t index)
{
	bool is_valid = trial->status == TRIAL_VALID;

	if (!cell->has_begun || (is_valid && !cell->trials))
		cell->shown_trial = index;
	cell->has_begun = true;
	cell->locality =
		update_copy(&locality_facts_schema, cell->locality, trial->worker.locality);
	json_object_update(cell->facts.knobs, trial->knobs);

	if (is_valid) {
		add_valid_trial(cell, tally, manifest, trial);
	} else if (cell_is_valid(cell) && !(cell->trials && was_only_interrupted(trial))) {
		cell->status = trial->status;
		cell->reason = xstrdup(trial->reason ?: "");
	}
}

/* A histogram's percentiles share it, so it is given only once, with the P99. */
static void pool_samples(struct summary_metric *entry, const struct histogram *histogram)
{
	auto_json json_t *pairs = NULL;
	const json_t *pair;
	size_t i;

	entry->has_pooled = true;
	entry->pooled = histogram_quantile(histogram, entry->metric->quantile);
	entry->has_histogram = entry->metric->quantile == 0.99;
	pairs = entry->has_histogram ? histogram_to_json(histogram) : NULL;
	json_array_foreach(pairs, i, pair)
		*APPEND(entry->buckets, entry->bucket_count) =
			(struct summary_bucket){ doc_count_at(pair, 0), doc_count_at(pair, 1) };
}

/* Every trial of a probe has the same points, so each figure of the curve is their median. */
static void add_curve(struct summary_cell *cell, const json_t *curves)
{
	json_t *point, *figure, *curve;
	const char *axis;
	size_t p, c;

	json_array_foreach(json_array_get(curves, 0), p, point) {
		auto_json json_t *medians = json_object();

		json_object_foreach(point, axis, figure) {
			struct numbers values = { 0 };

			json_array_foreach(curves, c, curve)
				add_number(&values, doc_number(json_array_get(curve, p), axis));
			doc_set_number(medians, axis, median_of(&values));
			free(values.items);
		}
		schema_read(&curve_point_schema, medians, APPEND(cell->curve, cell->curve_count));
	}
}

static void end_cell(struct summary_cell *cell, const struct tally *tally,
                     const struct manifest_cell *planned)
{
	if (planned->skipped) {
		cell->status = TRIAL_SKIPPED;
		text_set(&cell->reason, "%s", planned->skipped);
	} else if (!cell->has_begun) {
		cell->status = TRIAL_ABORTED;
	}
	for_each(entry, cell->metrics.items, cell->metrics.count) {
		entry->median = median_of(&entry->values);
		if (entry->metric->quantile > 0)
			pool_samples(entry, &tally->histograms[entry->metric->histogram]);
	}
	add_curve(cell, tally->curves);
}

static int summarize_cell(const struct record *record, struct summary *summary,
                          struct data_evidence *evidence, struct error *err)
{
	const struct manifest *manifest = &record->manifest;
	size_t place = summary->cell_count;
	struct summary_cell *cell = APPEND(summary->cells, summary->cell_count);
	auto_json json_t *curves = json_array();
	struct tally tally = { .curves = curves };

	begin_cell(cell, &manifest->cells[place], manifest);
	for (size_t i = 0; i < record->trial_count; i++) {
		if (record->trials[i].cell == place) {
			auto_trial struct trial trial = { 0 };

			TRY(record_read_trial(record, i, &trial, err));
			validity_review(manifest, &trial);
			add_trial(cell, &tally, manifest, &trial, i);
			evidence[i] = data_evidence_of(&trial);
		}
	}
	end_cell(cell, &tally, &manifest->cells[place]);
	return 0;
}

/* Cell by cell, and not in the order that they ran, as one cell's histograms take 66 KB. */
int summarize_cells(const struct record *record, struct summary *summary, struct error *err)
{
	auto_free struct data_evidence *evidence = NULL;
	int result = 0;

	TRY(alloc_array(&evidence, record->trial_count, "the trials' checksums", err));
	while (result == 0 && summary->cell_count < record->manifest.cell_count)
		result = summarize_cell(record, summary, evidence, err);
	compare_checksums(summary, evidence, record->trial_count);
	return result;
}
