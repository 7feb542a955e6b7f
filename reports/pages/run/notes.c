/* How to read the figures: their spread, their methods, and why one is missing. */
#include "model/mechanism.h"
#include "reports/analysis/recommend/contest.h"
#include "reports/pages/grouping.h"
#include "reports/pages/run/figures.h"
#include "reports/pages/run/section.h"
#include "reports/pages/terms.h"

#define MECHANISM_NOTES_MAX 24
#define NAMES_LISTED_MAX 6 /* of the cells or metrics that one note is about */

static void note_trials(const struct summary *summary, struct words *notes)
{
	size_t least = SIZE_MAX, most = 0, counted = 0;
	const char *checksum = NULL;
	bool all_same = true;

	for_each(cell, summary->cells, summary->cell_count) {
		if (!cell->trials)
			continue;
		checksum = checksum ?: cell->checksum ?: "";
		all_same &= text_equal(cell->checksum ?: "", checksum);
		least = MIN(least, cell->trials);
		most = MAX(most, cell->trials);
		counted++;
	}
	if (least < most)
		words_add(notes,
		          "Figures are medians of %zu to %zu trials, and cover the measurement "
		          "window only. ± is half the range from the lowest trial to the highest.",
		          least, most);
	else if (most > 1)
		words_add(notes,
		          "Figures are medians of %zu trials, and cover the measurement window "
		          "only. ± is half the range from the lowest trial to the highest.",
		          most);
	else if (most)
		words_add(notes,
		          "Each figure is from one trial, and covers the measurement window only.");
	if (!checksum || !*checksum)
		return;
	if (most > 1 && !summary->checksums_compared)
		words_add(notes, "No checksums could be compared, because no two trials ran the "
		                 "same number of steps.");
	if (all_same && counted > 1)
		words_add(notes,
		          "The workload computed the same result in every configuration: checksum "
		          "%s.",
		          checksum);
}

static void note_ranking(const struct run_view *run, struct words *notes)
{
	if (run->ranked && run->policies.cell_count > run->contest_count)
		words_add(notes,
		          "Policies are ranked by %s. A winner is proven when it leads every other "
		          "policy by more than 2%%, with %.4g%% confidence. Leads are computed "
		          "from the means of the trials, as in 'tierbench compare'.",
		          run->ranked->name, 100 * (1 - contest_alpha(&run->summary->run)));
}

static void note_mechanisms(const struct summary_cell *group, size_t size, struct words *notes)
{
	for_each(cell, group, size) {
		if (!cell_is_valid(cell) || notes->count >= MECHANISM_NOTES_MAX)
			continue;
		for_each_mechanism(mechanism) {
			auto_free char *note = NULL;

			if (mechanism->note && mechanism_is_on(mechanism, cell->facts.placement,
			                                       cell->facts.controllers))
				note = mechanism->note(cell, group, size);
			if (note)
				words_add_once(notes, "%s", note);
		}
	}
}

static void note_floor(const struct summary *summary, struct words *notes)
{
	bool has_floor = false, is_sampled = false, has_rows = false;

	for_each(cell, summary->cells, summary->cell_count) {
		const struct floor_facts *floor = cell->floor;

		has_floor |= floor != NULL;
		has_rows |= floor && cell_metric(cell, "refill_floor_ratio")->grain == GRAIN_ROW;
		is_sampled |= floor && (floor->row.one_in > 1 || floor->page.one_in > 1);
	}
	if (has_rows)
		words_add(notes, "A policy that moves single rows is compared with the traffic "
		                 "floor for moving rows. Other policies are compared with the "
		                 "floor for moving whole pages.");
	if (has_floor)
		words_add(notes,
		          "The traffic floor is computed%s, not measured. It assumes that memory "
		          "starts with the best possible contents, so a short measurement window "
		          "gives a low floor. If the floor is 0, no ratio to it is shown.",
		          is_sampled ? " from a sample of the rows and pages" : "");
}

static void note_probes(const struct summary *summary, struct words *notes)
{
	const char *timing = NULL;

	for_each(cell, summary->cells, summary->cell_count) {
		const struct summary_metric *load = cell_metric(cell, "access_p50_ns");

		if (!timing && cell->facts.pair && !isnan(load->median))
			timing = load->method ?: "";
	}
	if (timing)
		words_add(notes,
		          "A probe's percentiles are of single memory loads, including any "
		          "interrupts. Each %s.",
		          timing);
}

/* A zero in the table would otherwise read as promotion that never worked. */
static void note_early_promotion(const struct summary_cell *cell, struct grouping *grouping)
{
	const struct numbers *promoted = &cell->whole_trial.promote_bytes;
	auto_sample struct sample whole = sample_of(promoted->items, promoted->count);
	auto_free char *note = xasprintf("promoted %s over a whole trial, but nothing during the "
	                                 "measurement window (medians)",
	                                 units_bytes(sample_median(&whole)).text);

	if (cell_median(cell, "promote_bytes") == 0 && sample_median(&whole) > 0)
		grouping_add(grouping, note, "%s", name_of(cell));
}

static void note_metric(const struct summary *policies, const struct metric *metric,
                        struct grouping *grouping)
{
	for_each(cell, policies->cells, policies->cell_count) {
		const struct summary_metric *entry = cell_metric(cell, metric->name);
		auto_free char *absence = xasprintf("n/a, because %s", entry->reason ?: "");

		/* How accesses were timed is detail, which the table of every metric has. */
		bool is_of_accesses = metric->quantile > 0 && metric->histogram == HISTOGRAM_ACCESS;

		if (cell->trials && entry->reason)
			grouping_add(grouping, absence, "%s", metric->title);
		else if (entry->method && !is_of_accesses)
			grouping_add(grouping, entry->method, "%s", metric->title);
	}
}

static void note_figures(const struct run_view *run, struct words *notes)
{
	auto_words struct words names = { 0 };
	struct grouping grouping = { 0 };

	for_each(cell, run->summary->cells, run->summary->cell_count)
		note_early_promotion(cell, &grouping);
	words_split(&names,
	            WAF_METRICS " waf_nand " SPEED_METRICS " " BYTE_METRICS " fast_access_share",
	            ' ');
	for_each(name, names.items, names.count)
		note_metric(&run->policies, metric_find(*name), &grouping);
	grouping_finish_as_notes(&grouping, NAMES_LISTED_MAX, notes);
}

static void note_cost(const struct run_view *run, struct words *notes)
{
	double share = NAN, lost = NAN;
	auto_free char *losses = NULL;

	for_each(cell, run->summary->cells, run->summary->cell_count) {
		share = fmax(share, cell_median(cell, "supervisor_cpu_share"));
		lost = fmax(lost, cell_median(cell, "lost_samples"));
	}
	if (isnan(share))
		return;
	if (!isnan(lost))
		losses = xasprintf(", and lost %s%.0f samples per trial", lost > 0 ? "up to " : "",
		                   lost);
	words_add(notes, "Taking the measurements used up to %s of %s core%s.",
	          units_percent(share).text, run->is_emulated ? "an emulated" : "a", losses ?: "");
}

void notes_section(struct document *doc, const struct run_view *run)
{
	const struct summary *summary = run->summary;
	auto_words struct words notes = { 0 };

	note_trials(summary, &notes);
	note_ranking(run, &notes);
	for_each_group(first, summary)
		note_mechanisms(first, summary_group_size(summary, first), &notes);
	note_floor(summary, &notes);
	note_probes(summary, &notes);
	note_figures(run, &notes);
	note_cost(run, &notes);

	document_section(doc, &(struct section){ "notes", "How to read the figures",
	                                         .detail = DETAIL_REMARK });
	document_list(doc, TEXT_NOTE, &notes);
}

void terms_section(struct document *doc, const struct run_view *run)
{
	(void)run;
	terms_explain(doc);
}
