#include "reports/pages/controllers.h"

#define NOTES_MAX 24

static void note_tmo(const json_t *cell, struct words *notes)
{
	const json_t *tmo = doc_get(cell, "controllers.tmo");
	double interval_ns = doc_number(tmo, "interval_ns"),
	       ratio = doc_number(tmo, "reclaim_ratio"), pressure = doc_number(tmo, "pressure");
	auto_free char *note = NULL;

	if (!tmo || (interval_ns == 6e9 && fabs(ratio - 0.0005) + fabs(pressure - 0.001) < 1e-12))
		return;
	note = text_flatten(xasprintf("%s reclaims up to %g%% every %s while pressure is under "
	                              "%g%%, not the published 0.05%% every 6 s under 0.1%%.",
	                              doc_text(cell, "policy"), 100 * ratio,
	                              units_duration(interval_ns).text, 100 * pressure));
	if (!words_contain(notes, note))
		words_add(notes, "%s", note);
}

/* The same workload under the same policy, but for the throttle. */
static const json_t *find_unthrottled(const json_t *cells, size_t first, size_t end,
                                      const json_t *throttled)
{
	static const char *const alike[] = { "knobs",
		                             "placement",
		                             "weights",
		                             "controllers.tmo",
		                             "controllers.damon",
		                             "controllers.hints",
		                             "controllers.segment" };

	for (size_t c = first; c < end; c++) {
		const json_t *cell = json_array_get(cells, c);
		bool matches = summary_cell_valid(cell) && !doc_get(cell, "controllers.throttle");

		for (size_t i = 0; i < ARRAY_SIZE(alike); i++)
			matches &= json_equal(doc_get(cell, alike[i]) ?: json_null(),
			                      doc_get(throttled, alike[i]) ?: json_null());
		if (matches)
			return cell;
	}
	return NULL;
}

static void note_throttle(const json_t *cell, const json_t *peer, struct words *notes)
{
	static const char *const compared[] = { "lookups_per_s", "ssd_write_bytes_per_s",
		                                "ssd_write_bytes_per_lookup", "step_p99_ns",
		                                "access_p99_ns" };
	auto_free char *changes = NULL;

	for (size_t i = 0; peer && i < ARRAY_SIZE(compared); i++) {
		double change =
			summary_median(cell, compared[i]) / summary_median(peer, compared[i]) - 1;

		if (isfinite(change))
			text_append(&changes, ", ", "%s%s %+.0f%%", metric_find(compared[i])->title,
			            doc_flag(summary_metric(cell, compared[i]), "emulated") ? "*"
			                                                                    : "",
			            100 * change);
	}
	words_add(notes, "%s rested for %s of the window%s. %s%s%s%s.", doc_text(cell, "name"),
	          units_percent(summary_median(cell, "throttle_share")).text,
	          doc_get(cell, "spec.rate") || doc_get(cell, "spec.data.command")
	                  ? ""
	                  : ", which is in no step's time",
	          changes ? "Against "
	                  : "Add the same policy without a throttle, to see what that bought",
	          changes ? doc_text(peer, "name") : "", changes ? ", by medians alone: " : "",
	          changes ?: "");
	text_flatten(notes->items[notes->count - 1]);
}

void controllers_describe(const json_t *summary, struct words *notes)
{
	const json_t *cells = doc_get(summary, "cells");

	for (size_t first = 0, end; first < json_array_size(cells); first = end) {
		end = summary_group_end(cells, first);
		for (size_t c = first; c < end && notes->count < NOTES_MAX; c++) {
			const json_t *cell = json_array_get(cells, c);

			if (!summary_cell_valid(cell))
				continue;
			note_tmo(cell, notes);
			if (doc_get(cell, "controllers.throttle") &&
			    summary_median(cell, "throttle_share") > 0)
				note_throttle(cell, find_unthrottled(cells, first, end, cell),
				              notes);
		}
	}
}
