/* In a sweep of the workload's size, finds where thrashing starts. */
#include "base/text.h"
#include "reports/analysis/sweep.h"

/*
 * A major fault costs about a thousand lookups, so at this rate faults take most of the time. Pages
 * that only the fill pushed out trickle back at well below it.
 */
#define THRASH_PAGES_PER_LOOKUP 1e-2

struct bracket {
	double quiet_bytes, thrashing_bytes; /* either may be NAN */
	double memory_bytes;
};

/* A size counts as the cliff only if every larger one thrashes too. */
static struct bracket find_bracket(const json_t *cells, double page_bytes)
{
	struct bracket found = { NAN, NAN, NAN };
	const json_t *cell;
	size_t i;

	for (int pass = 0; pass < 2; pass++) {
		json_array_foreach(cells, i, cell) {
			double pages = summary_median(cell, "ssd_refill_bytes_per_lookup") /
			               page_bytes,
			       bytes = doc_number(cell, "spec.bytes");

			if (!summary_cell_valid(cell) || isnan(pages))
				continue;
			found.memory_bytes = doc_number(cell, "fast_bytes") +
			                     doc_number(cell, "slow_bytes") +
			                     (double)doc_count(cell, "pool_bytes");
			if (pages < THRASH_PAGES_PER_LOOKUP)
				found.quiet_bytes = fmax(found.quiet_bytes, bytes);
			else if (pass && !(bytes <= found.quiet_bytes))
				found.thrashing_bytes = fmin(found.thrashing_bytes, bytes);
		}
	}
	return found;
}

static char *sentence(struct bracket at)
{
	struct label quiet = units_bytes(at.quiet_bytes),
		     thrashing = units_bytes(at.thrashing_bytes);

	if (isnan(at.quiet_bytes) && isnan(at.thrashing_bytes))
		return xstrdup("no size gave a valid figure, so no cliff can be found");
	if (isnan(at.thrashing_bytes))
		return xasprintf("no thrashing up to %s, which is %.0f%% of its memory", quiet.text,
		                 100 * at.quiet_bytes / at.memory_bytes);
	if (isnan(at.quiet_bytes))
		return xasprintf("thrashing already at %s, which is %.0f%% of its memory",
		                 thrashing.text, 100 * at.thrashing_bytes / at.memory_bytes);
	return xasprintf("thrashing starts between %s and %s, or %.0f%% and %.0f%% of its memory",
	                 quiet.text, thrashing.text, 100 * at.quiet_bytes / at.memory_bytes,
	                 100 * at.thrashing_bytes / at.memory_bytes);
}

static void add_cliffs(json_t *summary, const char *workload, const char *key)
{
	auto_json json_t *groups = sweep_groups(doc_get(summary, "cells"), workload, key, NULL);
	const char *name;
	json_t *cells;

	json_object_foreach(groups, name, cells) {
		struct bracket at = find_bracket(cells, doc_number(summary, "platform.page_bytes"));
		json_t *cliff = doc_append_object(summary, "cliffs");
		auto_free char *text = sentence(at);

		doc_set_text(cliff, "name", "%s", name);
		doc_set_text(cliff, "workload", "%s", workload);
		doc_set_text(cliff, "policy", "%s", doc_text(json_array_get(cells, 0), "policy"));
		doc_set_number(cliff, "quiet_bytes", at.quiet_bytes);
		doc_set_number(cliff, "thrashing_bytes", at.thrashing_bytes);
		doc_set_number(cliff, "memory_bytes", at.memory_bytes);
		doc_set_text(cliff, "text", "%s", text);
	}
}

void summary_add_cliffs(json_t *summary)
{
	auto_json json_t *workloads = sweep_workloads(doc_get(summary, "cells"));
	json_t *workload, *values;
	const char *key;
	size_t i;

	/* Without a swap file, no size could have thrashed. */
	if (!doc_count(summary, "tiers.swap_bytes"))
		return;
	json_array_foreach(workloads, i, workload) {
		auto_json json_t *axes =
			sweep_axes(doc_get(summary, "cells"), doc_text(workload, ""));

		json_object_foreach(axes, key, values)
			if (text_after(key, "workload.") &&
			    text_equal(sweep_key_label(key), "size"))
				add_cliffs(summary, doc_text(workload, ""), key);
	}
}
