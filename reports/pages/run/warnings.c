/* What a reader must know before trusting the answer: what did not count, and what may be off. */
#include "reports/pages/grouping.h"
#include "reports/pages/run/section.h"

/* How far a drive's log may be from a known amount, as a share of that. */
#define TRUSTED_ERROR 0.05

static void warn_of_run(struct document *doc, const struct run_facts *facts)
{
	if (facts->reason)
		document_text(doc, TEXT_WARNING, "The run is partial: %s.", facts->reason);
	for_each(notice, facts->notices.items, facts->notices.count)
		document_text(doc, TEXT_WARNING, "This machine: %s.", *notice);
	for_each(resumption, facts->resumed, facts->resumed_count) {
		bool same_boot = resumption->boot_id &&
		                 text_same(resumption->boot_id, facts->platform.boot_id);

		document_text(
			doc, TEXT_WARNING,
			"The run was resumed on %s%s, so its trials did not all run back to back.",
			resumption->started ?: "", same_boot ? "" : ", after a reboot");
	}
}

static bool moved_nothing(const struct whole_trial *whole)
{
	const struct numbers *const lists[] = { &whole->demote_bytes, &whole->promote_bytes,
		                                &whole->swap_out_bytes };

	for_each(list, lists, ARRAY_SIZE(lists))
		for_each(bytes, (*list)->items, (*list)->count)
			if (*bytes != 0)
				return false;
	return true;
}

/* Why a policy that was on did nothing; NULL if it acted, or has nothing to do. */
static const char *why_idle(const struct summary_cell *cell)
{
	const struct cell_facts *facts = &cell->facts;

	if (cell->acted ||
	    (!json_object_size(facts->knobs) && !json_object_size(facts->controllers)))
		return NULL;
	if (facts->spec.bytes && facts->spec.bytes <= cell_memory_bytes(facts) &&
	    !json_object_size(facts->controllers) && moved_nothing(&cell->whole_trial))
		return "nothing was moved or swapped, because the tables fit in memory";
	return "the policy was enabled, but never had to act";
}

static void warn_of_cells(struct document *doc, const struct run_view *run)
{
	/* What the plan announced of a workload, and a reader of the report must know too. */
	static const char *const caveats[] = { "log", "scale" };
	const struct summary *summary = run->summary;
	auto_words struct words lines = { 0 };
	struct grouping warnings = { 0 };

	for_each(cell, summary->cells, summary->cell_count) {
		auto_free char *why =
			xasprintf("%s: %s", trial_status_name(cell->status), cell->reason ?: "");

		if (!cell_is_valid(cell))
			grouping_add(&warnings, why, "%s", probe_title(doc, run, cell));
	}
	for_each(cell, summary->cells, summary->cell_count) {
		for_each(flag, cell->flags.items, cell->flags.count)
			grouping_add(&warnings, flag->text, "%s", probe_title(doc, run, cell));
		for_each(topic, caveats, ARRAY_SIZE(caveats))
			if (doc_get(cell->facts.spec.announce, *topic))
				grouping_add(&warnings, doc_text(cell->facts.spec.announce, *topic),
				             "%s", name_of(cell));
		if (cell_is_valid(cell) && why_idle(cell))
			grouping_add(&warnings, why_idle(cell), "%s", name_of(cell));
	}
	grouping_finish_as_warnings(&warnings, &lines);
	document_list(doc, TEXT_WARNING, &lines);
}

static void warn_of_own_figures(struct document *doc, const struct summary *summary)
{
	for_each_metric_of(metric, summary)
	{
		const struct summary_cell *cell = summary->cells, *end = cell + summary->cell_count;

		while (metric->is_app && cell < end &&
		       !(cell->trials && cell_metric(cell, metric->name)->reason))
			cell++;
		if (metric->is_app && cell < end)
			document_text(doc, TEXT_WARNING, "%s is missing for %s: %s.", metric->name,
			              name_of(cell), cell_metric(cell, metric->name)->reason);
	}
}

/* A reason may start with the name of the cell that it is about. That goes last here. */
static void add_reason(struct document *doc, const struct run_view *run, const struct check *check,
                       struct grouping *reasons)
{
	const char *reason = check->judgement.reason, *name = check->planned.name ?: "";

	for_each(result, check->results, check->result_count) {
		const struct summary_cell *cell =
			&run->summary->cells[result->has_cell ? result->cell : 0];
		const char *message = text_after(text_after(reason, name_of(cell)) ?: "", ": ");

		if (result->has_cell && message) {
			grouping_add(reasons, message, "the check %s, for %s", name,
			             probe_title(doc, run, cell));
			return;
		}
	}
	grouping_add(reasons, reason, "the check %s", name);
}

/* What a card reported has a section of its own, above. */
static bool is_cards_finding(const struct check *check)
{
	for_each(result, check->results, check->result_count)
		if (check->judgement.part == &result->judgement && result->counter)
			return result->counter->judgement.cause == CAUSE_PART &&
			       result->counter->new_errors > 0;
	return false;
}

/* A qualification's table has the verdicts, so only the reasons are left to give. */
static void give_reasons(struct document *doc, const struct run_view *run)
{
	auto_words struct words lines = { 0 };
	struct grouping reasons = { 0 };

	for_each(check, run->summary->checks, run->summary->check_count)
		if (check->judgement.reason && !is_cards_finding(check))
			add_reason(doc, run, check, &reasons);
	grouping_finish_as_warnings(&reasons, &lines);
	document_list(doc, TEXT_WARNING, &lines);
}

/* Those that did not pass come first, as a terminal may have no room for all. */
static void list_checks(struct document *doc, const struct summary *summary)
{
	for (int of_passes = 0; of_passes <= 1; of_passes++) {
		for_each(check, summary->checks, summary->check_count) {
			const struct judgement *judgement = &check->judgement;
			auto_free char *reason =
				judgement->reason ? xasprintf(" (%s)", judgement->reason) : NULL;

			if ((judgement->verdict == VERDICT_PASS) == of_passes)
				document_text(doc, TEXT_LINE, "Check %s: %s%s",
				              check->planned.name ?: "",
				              verdict_name(judgement->verdict), reason ?: "");
		}
	}
}

static void list_cliffs(struct document *doc, const struct cliff *cliffs, size_t count)
{
	bool one_workload = text_equal(cliffs[0].workload ?: "", cliffs[count - 1].workload ?: "");

	for_each(cliff, cliffs, count)
		document_text(doc, TEXT_LINE, "%s%s%s: %s.", one_workload ? "" : cliff->workload ?: "",
		              one_workload ? "" : ", ", cliff->name, cliff->text);
	document_text(doc, TEXT_NOTE,
	              "Thrashing means that at least one page is read back from the SSD for every "
	              "100 lookups.");
}

static void note_limits(const struct run_facts *facts, struct words *notes)
{
	if (facts->tiers.accelerator_is_stand_in)
		words_add(notes, "Tier 0 (accelerator memory) is simulated in the fast tier's "
		                 "DRAM. The misses that reach the host are real, but a hit does "
		                 "not take the time that it would on an accelerator.");
	if (facts->observed)
		words_add(notes, "The job was only observed. The migration, swap and SSD figures "
		                 "cover the whole machine, including other programs.");
}

static void note_log(const char *log, const struct summary_metric *ratio, double most,
                     struct words *notes)
{
	bool is_trusted = ratio->median >= 1 - TRUSTED_ERROR && ratio->median <= most;

	if (isnan(ratio->median))
		words_add(notes, "%s could not be calibrated, because %s.", log,
		          ratio->reason ?: "");
	else
		words_add(notes,
		          "%s %s be trusted on this drive: it counted %s of the bytes that a test "
		          "wrote.",
		          log, is_trusted ? "can" : "cannot", units_percent(ratio->median).text);
}

/* Remarks on the whole run: its limits, and whether the drive's logs can be trusted. */
static void add_remarks(struct document *doc, const struct summary *summary)
{
	auto_words struct words notes = { 0 };

	note_limits(&summary->run, &notes);
	for_each(cell, summary->cells, summary->cell_count) {
		if (isnan(cell_median(cell, "calibration_bytes")))
			continue;
		note_log("SMART", cell_metric(cell, "smart_ratio"), 1 + TRUSTED_ERROR, &notes);
		/* The media take more than the host writes, but never less. */
		note_log("The media log", cell_metric(cell, "media_ratio"), INFINITY, &notes);
	}
	document_list(doc, TEXT_ITEM, &notes);
}

void warnings_section(struct document *doc, const struct run_view *run)
{
	const struct summary *summary = run->summary;

	document_section(doc, &(struct section){ "warnings", .detail = DETAIL_ANSWER });
	if (summary->notice)
		document_text(doc, TEXT_FOOTNOTE, "%s", summary->notice);
	warn_of_run(doc, &summary->run);
	warn_of_cells(doc, run);
	warn_of_own_figures(doc, summary);
	if (summary->qualification)
		give_reasons(doc, run);
	else
		list_checks(doc, summary);
	add_remarks(doc, summary);
	if (summary->cliff_count)
		list_cliffs(doc, summary->cliffs, summary->cliff_count);
}
