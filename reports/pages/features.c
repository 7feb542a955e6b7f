#include "reports/pages/features.h"

static bool cell_has(const json_t *cell, const struct metric *metric)
{
	return doc_count(cell, "trials") &&
	       !text_equal(doc_text(summary_metric(cell, metric->name), "reason"),
	                   metric->needs->absence);
}

void features_write(FILE *out, const json_t *summary, table_writer *write)
{
	for (const struct metric *first = metric_next(NULL), *end; first; first = end) {
		auto_json json_t *part =
			json_pack("{sOs[]}", "platform",
		                  doc_get(summary, "platform") ?: json_null(), "cells");
		CLEANUP(grid_free) struct grid grid = { 0 };
		auto_free char *names = NULL;
		json_t *cell;
		size_t i;

		for (end = first; end && end->needs == first->needs; end = metric_next(end))
			text_append(&names, " ", "%s", end->name);
		json_array_foreach(doc_get(summary, "cells"), i, cell)
			if (first->needs && cell_has(cell, first))
				json_array_append(doc_get(part, "cells"), cell);
		if (!first->needs || !json_array_size(doc_get(part, "cells")))
			continue;
		if (first->needs->beside)
			text_append(&names, " ", "%s", first->needs->beside);
		grid = tables_of(part, names);
		write(out, first->needs->title, &grid);
	}
}

static void describe_floor(const json_t *summary, struct words *notes)
{
	auto_free char *distances = NULL;
	bool has_floor = false, is_sampled = false;
	const json_t *cell;
	size_t i;

	json_array_foreach(doc_get(summary, "cells"), i, cell) {
		const json_t *ratio = summary_metric(cell, "refill_floor_ratio");

		has_floor |= doc_get(cell, "floor") != NULL;
		is_sampled |= doc_count(cell, "floor.row.one_in") > 1 ||
		              doc_count(cell, "floor.page.one_in") > 1;
		if (!isnan(doc_number(ratio, "median")) &&
		    json_array_size(doc_get(summary, "findings")) == 1)
			text_append(&distances, "; ", "%s reads back %s times the %s-grain floor",
			            doc_text(cell, "policy"),
			            units_number(doc_number(ratio, "median")).text,
			            strstr(doc_text(ratio, "method"), "row grain") ? "row"
			                                                           : "page");
	}
	if (distances)
		words_add(notes, "%s.", text_flatten(distances));
	if (has_floor)
		words_add(notes,
		          "The floor is computed%s, not measured. It starts with the best contents "
		          "that memory could have, so a short "
		          "window's is low, and one of 0 gives no ratio.",
		          is_sampled ? " from a sample of the rows and pages" : "");
}

void features_describe(const json_t *summary, struct words *notes)
{
	describe_floor(summary, notes);
	if (doc_flag(summary, "tiers.accelerator_is_stand_in"))
		words_add(notes,
		          "Tier 0 is a stand-in, in the fast nodes' memory: the misses that the "
		          "host sees are real, but the time of a hit is not an accelerator's.");
	if (doc_flag(summary, "observed"))
		words_add(notes, "The job was only observed. Migration, swap and the drive's "
		                 "figures are the whole machine's, whoever caused them.");
}
