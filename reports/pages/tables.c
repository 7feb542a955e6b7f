#include "reports/pages/tables.h"

#include "reports/analysis/stats.h"
#include "reports/pages/controllers.h"
#include "reports/pages/features.h"
#include "reports/pages/probes.h"

#define HEADLINE_METRICS                                                                           \
	"waf_system waf_ssd tlb_flush_share step_p99_ns access_p99_ns lookups_per_s"
#define HEADLINE_METRICS_NAND                                                                      \
	"waf_system waf_ssd waf_nand tlb_flush_share step_p99_ns access_p99_ns lookups_per_s"
#define BYTE_METRICS                                                                               \
	"app_write_bytes demote_bytes promote_bytes ssd_write_bytes ssd_refill_bytes "             \
	"smart_write_bytes nand_write_bytes"
#define NAMES_LISTED_MAX 6

static void add_figure(struct grid *grid, const struct metric *metric, const json_t *cell)
{
	const json_t *entry = summary_metric(cell, metric->name);
	CLEANUP(sample_free) struct sample sample = sample_from_json(doc_get(entry, "values"));
	struct label median = metric_label(metric, sample_median(&sample));

	if (!doc_count(cell, "trials"))
		words_add(&grid->entries, "-");
	else if (metric->unit == UNIT_RATIO && sample.count > 1)
		words_add(&grid->entries, "%s ±%.2f", median.text,
		          (sample.values[sample.count - 1] - sample.values[0]) / 2);
	else
		words_add(&grid->entries, "%s%s",
		          sample.count && doc_flag(entry, "lower_bound") ? "≥" : "", median.text);
}

struct grid tables_of(const json_t *summary, const char *names)
{
	auto_words struct words columns = { 0 };
	struct grid grid = { 0 };
	const json_t *cell;
	size_t i;

	words_split(&columns, names, ' ');
	grid.columns = 1 + columns.count;
	words_add(&grid.entries, summary_only_probes(summary) ? "Probe" : "Policy");
	for (size_t c = 0; c < columns.count; c++) {
		const struct metric *metric = metric_find(columns.items[c]);

		words_add(&grid.entries, "%s%s", metric->title,
		          metric->timed && doc_flag(summary, "platform.emulated") ? "*" : "");
	}
	json_array_foreach(doc_get(summary, "cells"), i, cell) {
		if (summary_cell_valid(cell))
			words_add(&grid.entries, "%s%s", doc_text(cell, "name"),
			          doc_flag(cell, "settled") ? "" : " (not settled)");
		else
			words_add(&grid.entries, "%s (%s)", doc_text(cell, "name"),
			          doc_text(cell, "status"));
		text_flatten(grid.entries.items[grid.entries.count - 1]);
		for (size_t c = 0; c < columns.count; c++)
			add_figure(&grid, metric_find(columns.items[c]), cell);
	}
	return grid;
}

json_t *tables_without_probes(const json_t *summary)
{
	json_t *part = json_copy((json_t *)summary), *cells = json_array(),
	       *findings = json_array();
	const json_t *all = doc_get(summary, "cells");

	for (size_t first = 0, end, group = 0; first < json_array_size(all); first = end, group++) {
		end = summary_group_end(all, first);
		if (doc_flag(json_array_get(all, first), "is_probe"))
			continue;
		json_array_append(findings, json_array_get(doc_get(summary, "findings"), group));
		for (size_t i = first; i < end; i++)
			json_array_append(cells, json_array_get(all, i));
	}
	json_object_set_new(part, "cells", cells);
	json_object_set_new(part, "findings", findings);
	return part;
}

struct grid tables_headline(const json_t *summary)
{
	const json_t *cell;
	size_t i;

	json_array_foreach(doc_get(summary, "cells"), i, cell)
		if (!isnan(summary_median(cell, "waf_nand")))
			return tables_of(summary, HEADLINE_METRICS_NAND);
	return tables_of(summary, HEADLINE_METRICS);
}

struct grid tables_bytes(const json_t *summary)
{
	return tables_of(summary, BYTE_METRICS);
}

struct grid grid_with(const char *heading)
{
	struct grid grid = { 0 };

	words_split(&grid.entries, heading, ',');
	grid.columns = grid.entries.count;
	return grid;
}

void grid_add(struct grid *grid, const char *format, ...)
{
	auto_free char *text = NULL;
	va_list args;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	words_add(&grid->entries, "%s", text_flatten(text));
}

void grid_free(struct grid *grid)
{
	words_free(&grid->links);
	words_free(&grid->entries);
}

/* `subjects` maps each message to those that it is about. One line a message. */
static void add_grouped(struct words *lines, json_t *subjects, const char *separator)
{
	const char *message;
	json_t *names;

	json_object_foreach(subjects, message, names) {
		auto_free char *list = NULL;

		for (size_t i = 0; i < MIN(json_array_size(names), NAMES_LISTED_MAX); i++)
			text_append(&list, separator, "%s", doc_text(json_array_get(names, i), ""));
		if (json_array_size(names) > NAMES_LISTED_MAX)
			text_append(&list, " ", "and %zu more",
			            json_array_size(names) - NAMES_LISTED_MAX);
		words_add(lines, "%s: %s.", list, message);
		text_flatten(lines->items[lines->count - 1]);
	}
}

void tables_warnings(const json_t *summary, struct words *warnings)
{
	auto_json json_t *subjects = json_object();
	json_t *cell, *flag;
	const char *key;
	size_t i;

	if (doc_get(summary, "reason"))
		doc_append_text(doc_array(subjects, doc_text(summary, "reason")),
		                "The run is partial");
	json_array_foreach(doc_get(summary, "notices"), i, flag)
		doc_append_text(doc_array(subjects, doc_text(flag, "")), "This machine");
	json_array_foreach(doc_get(summary, "resumed"), i, flag) {
		bool rebooted =
			!json_equal(doc_get(flag, "boot_id"), doc_get(summary, "platform.boot_id"));
		auto_free char *text =
			xasprintf("on %s%s, so its trials are not all from one sitting",
		                  doc_text(flag, "started"), rebooted ? ", in another boot" : "");

		doc_append_text(doc_array(subjects, text), "The run was resumed");
	}
	json_array_foreach(doc_get(summary, "cells"), i, cell) {
		if (!summary_cell_valid(cell))
			doc_append_text(doc_array(subjects, doc_text(cell, "reason")), "%s (%s)",
			                doc_text(cell, "name"), doc_text(cell, "status"));
		else if (!doc_flag(cell, "acted") &&
		         json_object_size(doc_get(cell, "knobs")) +
		                 json_object_size(doc_get(cell, "controllers")))
			doc_append_text(doc_array(subjects, "armed, but had nothing to do"), "%s",
			                doc_text(cell, "name"));
		json_object_foreach(doc_get(cell, "flags"), key, flag)
			doc_append_text(doc_array(subjects, doc_text(flag, "")), "%s",
			                doc_text(cell, "name"));
	}
	add_grouped(warnings, subjects, "; ");
}

static void note_trials(const json_t *summary, struct words *notes)
{
	const json_t *cell, *first = NULL;
	size_t i, least = SIZE_MAX, most = 0, counted = 0;
	bool same = true;

	json_array_foreach(doc_get(summary, "cells"), i, cell) {
		if (!doc_count(cell, "trials"))
			continue;
		first = first ?: cell;
		same &= json_equal(doc_get(cell, "checksum"), doc_get(first, "checksum"));
		least = MIN(least, doc_count(cell, "trials"));
		most = MAX(most, doc_count(cell, "trials"));
		counted++;
	}
	if (least < most)
		words_add(notes,
		          "Medians of %zu to %zu trials, over the measured window; ± is half their "
		          "range.",
		          least, most);
	else if (most > 1)
		words_add(notes,
		          "Medians of %zu trials, over the measured window; ± is half their range.",
		          most);
	else if (most)
		words_add(notes, "One trial each, over the measured window.");
	if (!*doc_text(first, "checksum"))
		return;
	if (most > 1 && !doc_count(summary, "checksums_compared"))
		words_add(notes, "No checksums could be compared, as no two trials ran the same "
		                 "number of steps.");
	if (same && counted > 1)
		words_add(notes, "Every cell computed the same result: checksum %s.",
		          doc_text(first, "checksum"));
}

/* A zero in the table would otherwise read as promotion that never worked. */
static void note_early_promotion(const json_t *summary, json_t *subjects)
{
	const json_t *cell;
	size_t i;

	json_array_foreach(doc_get(summary, "cells"), i, cell) {
		CLEANUP(sample_free)
		struct sample whole = sample_from_json(doc_get(cell, "whole_trial.promote_bytes"));
		auto_free char *note = xasprintf(
			"promoted %s over a whole trial, but none in the window (medians)",
			units_bytes(sample_median(&whole)).text);

		if (summary_median(cell, "promote_bytes") == 0 && sample_median(&whole) > 0)
			doc_append_text(doc_array(subjects, note), "%s", doc_text(cell, "name"));
	}
}

static void note_cost(const json_t *summary, struct words *notes)
{
	double share = NAN, lost = NAN;
	auto_free char *losses = NULL;
	const json_t *cell;
	size_t i;

	json_array_foreach(doc_get(summary, "cells"), i, cell) {
		share = fmax(share, summary_median(cell, "supervisor_cpu_share"));
		lost = fmax(lost, summary_median(cell, "lost_samples"));
	}
	if (isnan(share))
		return;
	if (!isnan(lost))
		losses = xasprintf(", and lost %s%.0f samples a trial", lost > 0 ? "up to " : "",
		                   lost);
	words_add(notes, "The collectors used up to %s of %s core%s.", units_percent(share).text,
	          doc_flag(summary, "platform.emulated") ? "an emulated" : "a", losses ?: "");
}

void tables_notes(const json_t *summary, struct words *notes)
{
	auto_json json_t *subjects = json_object();
	auto_words struct words names = { 0 };
	const json_t *cell;
	size_t i;

	note_trials(summary, notes);
	controllers_describe(summary, notes);
	features_describe(summary, notes);
	probes_describe(summary, notes);
	note_early_promotion(summary, subjects);
	words_split(&names, HEADLINE_METRICS_NAND " " BYTE_METRICS, ' ');
	for (size_t m = 0; m < names.count; m++) {
		const char *title = metric_find(names.items[m])->title;

		json_array_foreach(doc_get(summary, "cells"), i, cell) {
			const json_t *entry = summary_metric(cell, names.items[m]);
			auto_free char *absence =
				xasprintf("n/a, as %s", doc_text(entry, "reason"));

			if (doc_flag(cell, "is_probe"))
				continue;
			if (doc_count(cell, "trials") && doc_get(entry, "reason"))
				doc_append_text(doc_array(subjects, absence), "%s", title);
			else if (doc_get(entry, "method") && !strstr(names.items[m], "access"))
				doc_append_text(doc_array(subjects, doc_text(entry, "method")),
				                "%s", title);
		}
	}
	add_grouped(notes, subjects, ", ");
	note_cost(summary, notes);
}

void tables_cliffs(const json_t *summary, struct words *cliffs)
{
	const json_t *all = doc_get(summary, "cliffs"), *cliff;
	bool one_workload =
		json_equal(doc_get(json_array_get(all, 0), "workload"),
	                   doc_get(json_array_get(all, json_array_size(all) - 1), "workload"));
	size_t i;

	json_array_foreach(all, i, cliff) {
		words_add(cliffs, "%s%s%s: %s.", one_workload ? "" : doc_text(cliff, "workload"),
		          one_workload ? "" : ", ", doc_text(cliff, "name"),
		          doc_text(cliff, "text"));
		text_flatten(cliffs->items[cliffs->count - 1]);
	}
	if (json_array_size(all))
		words_add(cliffs, "Thrashing is a page read back from the drive for each 100 "
		                  "lookups, or more.");
}

struct grid tables_stragglers(const json_t *summary)
{
	const json_t *cells = doc_get(summary, "cells"), *cell, *entry;
	struct grid grid = { 0 };
	size_t i, n;

	words_add(&grid.entries, "Policy");
	json_array_foreach(doc_get(json_array_get(cells, 0), "sync_sgd_projection"), n, entry)
		words_add(&grid.entries, "%.0f workers%s", doc_number(entry, "workers"),
		          doc_flag(entry, "emulated") ? "*" : "");
	grid.columns = grid.entries.count;
	json_array_foreach(cells, i, cell) {
		if (!summary_cell_valid(cell))
			continue;
		words_add(&grid.entries, "%s", doc_text(cell, "name"));
		json_array_foreach(doc_get(cell, "sync_sgd_projection"), n, entry) {
			if (doc_get(entry, "reason"))
				words_add(&grid.entries, doc_get(cell, "flags.behind")
				                                 ? "fell behind"
				                                 : "too few steps");
			else
				words_add(&grid.entries, "%s (%.1f×)",
				          units_duration(doc_number(entry, "step_ns")).text,
				          doc_number(entry, "slowdown"));
		}
	}
	return grid;
}

void tables_checks(const json_t *summary, struct words *checks)
{
	auto_json json_t *subjects = json_object();
	const json_t *check;
	size_t i;

	json_array_foreach(doc_get(summary, "checks"), i, check) {
		if (!doc_get(summary, "qualification")) {
			words_add(checks, "Check %s: %s%s%s%s", doc_text(check, "name"),
			          doc_text(check, "verdict"), doc_get(check, "reason") ? " (" : "",
			          doc_text(check, "reason"), doc_get(check, "reason") ? ")" : "");
			text_flatten(checks->items[checks->count - 1]);
		} else if (doc_get(check, "reason")) {
			doc_append_text(doc_array(subjects, doc_text(check, "reason")), "%s (%s)",
			                doc_text(check, "name"), doc_text(check, "verdict"));
		}
	}
	add_grouped(checks, subjects, ", ");
}

char *tables_title(const json_t *summary)
{
	char *title = xasprintf("%s on %s, Linux %s", doc_text(summary, "profile.name"),
	                        doc_text(summary, "platform.hostname"),
	                        doc_text(summary, "platform.kernel"));

	if (*doc_text(summary, "label"))
		text_append(&title, " ", "(%s)", doc_text(summary, "label"));
	return text_flatten(title);
}
