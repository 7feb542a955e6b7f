/* Where the bytes went, as stacked bars, and what that does to the drive. */
#include "reports/analysis/stats.h"
#include "reports/pages/run/sections.h"

static const struct stage {
	const char *metric, *name;
	size_t colour;
} stages[] = {
	{ "app_write_bytes", "Application", 7 },
	{ "demote_bytes", "Demotion", 1 },
	{ "promote_bytes", "Promotion", 2 },
	{ "ssd_tiering_write_bytes", "SSD writes", 3 },
	{ "ssd_refill_bytes", "Refills from SSD", 5 },
	{ "nand_write_bytes", "Added by the drive (NAND; not in the WAF)", 4 },
};

#define STAGE_NAND (ARRAY_SIZE(stages) - 1)

/* The bars are drawn on the first of these that every cell has. */
static const struct scale {
	const char *per, *each, *caption;
} scales[] = {
	{ "app_write_bytes", " for each byte written",
	  "Bytes written on every tier for each byte that the application wrote, in the median "
	  "trial. They add up to the system WAF." },
	{ "lookups", " for each lookup",
	  "Bytes written on every tier for each lookup, in one trial." },
	{ NULL, "", "Bytes that tiering wrote in the window, in one trial." },
};

static double value_at(const json_t *cell, const char *metric, size_t trial)
{
	return doc_number(json_array_get(doc_get(summary_metric(cell, metric), "values"), trial),
	                  "");
}

/* The trial whose system WAF has this rank, or just that trial if there is no WAF. */
static size_t trial_ranked(const json_t *cell, size_t rank)
{
	CLEANUP(sample_free)
	struct sample wafs =
		sample_from_json(doc_get(summary_metric(cell, "waf_system"), "values"));

	for (size_t trial = 0; trial < wafs.count; trial++)
		if (value_at(cell, "waf_system", trial) == wafs.values[rank])
			return trial;
	return rank;
}

/* From the median trial, or the middle two, so that the parts add up to the median WAF. */
static double stage_amount(const json_t *cell, size_t stage, const char *per)
{
	size_t count = doc_count(cell, "trials");
	double sum = 0;

	for (size_t side = 0; side < 2; side++) {
		size_t trial = trial_ranked(cell, (count - side) / 2);
		double bytes = value_at(cell, stages[stage].metric, trial);

		if (stage == STAGE_NAND)
			bytes = isnan(value_at(cell, "waf_nand", trial))
			                ? NAN
			                : bytes - value_at(cell, "smart_write_bytes", trial);
		sum += bytes / (per ? value_at(cell, per, trial) : 1);
	}
	return sum / 2;
}

static double bar_length(const json_t *cell, const char *per, size_t stage_count)
{
	double sum = 0;

	for (size_t stage = 0; stage < stage_count; stage++)
		sum += fmax(stage_amount(cell, stage, per), 0);
	return sum;
}

static void write_bar(FILE *out, const json_t *cell, const struct scale *scale, double longest)
{
	const char *per = scale->per;
	bool per_write = scale == scales;
	struct label (*format)(double) = per_write ? units_number : units_bytes;

	markup_wrap(out, "<div class=\"bar\"><span>", "</span><div>", "%s", doc_text(cell, "name"));
	for (size_t stage = 0; stage < ARRAY_SIZE(stages); stage++) {
		double amount = stage_amount(cell, stage, per), share = amount / longest;

		if (!(amount > 0))
			continue;
		fprintf(out, "<i class=\"c%zu\" style=\"width:%.2f%%\" ", stages[stage].colour,
		        86 * share);
		markup_wrap(out, "title=\"", "\">", "%s: %s%s (%s in the window)",
		            stages[stage].name, format(amount).text, scale->each,
		            units_bytes(amount * (per ? summary_median(cell, per) : 1)).text);
		fprintf(out, "%s</i>", share > 0.07 ? format(amount).text : "");
	}
	fprintf(out, "<b>%s</b></div></div>\n",
	        format(per_write ? summary_median(cell, "waf_system")
	                         : bar_length(cell, per, STAGE_NAND))
	                .text);
}

void html_write_flow(FILE *out, const json_t *summary)
{
	CLEANUP(grid_free) struct grid table = tables_bytes(summary);
	const json_t *cells = doc_get(summary, "cells"), *cell;
	const struct scale *scale = scales;
	bool has_nand = false;
	double longest = 0;
	size_t i;

	json_array_foreach(cells, i, cell) {
		while (scale->per && doc_count(cell, "trials") &&
		       !(summary_median(cell, scale->per) > 0))
			scale++;
		has_nand |= !isnan(summary_median(cell, "waf_nand"));
	}
	json_array_foreach(cells, i, cell)
		if (doc_count(cell, "trials"))
			longest = fmax(longest, bar_length(cell, scale->per, ARRAY_SIZE(stages)));

	fprintf(out,
	        "<section id=\"bytes\"><h2>Where the bytes went</h2><p>%s</p><figure "
	        "class=\"wide\">\n",
	        scale->caption);
	json_array_foreach(cells, i, cell)
		if (doc_count(cell, "trials"))
			write_bar(out, cell, scale, longest);
	fputs("<p class=\"legend\">", out);
	for (size_t stage = 0; stage < (has_nand ? ARRAY_SIZE(stages) : STAGE_NAND); stage++)
		markup_legend_item(out, stages[stage].colour, stages[stage].name);
	fputs("</p></figure>\n", out);
	markup_grid(out, &table);
	fputs("</section>\n", out);
}

void html_write_drive_life(FILE *out, const json_t *summary)
{
	CLEANUP(grid_free)
	struct grid table = tables_of(summary, "evicted_return_share ssd_write_bytes_per_lookup "
	                                       "ssd_write_bytes_per_s drive_life_days");
	auto_words struct words notes = { 0 };
	const json_t *cell;
	size_t i;

	json_array_foreach(doc_get(summary, "cells"), i, cell) {
		const json_t *life = summary_metric(cell, "drive_life_days");
		auto_free char *note = xasprintf(
			"Drive life%s%s.", doc_get(life, "reason") ? ": n/a, as " : " is a ",
			doc_text(life, doc_get(life, "reason") ? "reason" : "method"));

		if (doc_count(cell, "trials") && !words_contain(&notes, note))
			words_add(&notes, "%s", note);
	}
	if (doc_flag(summary, "platform.emulated"))
		words_add(&notes, "* The rate is emulated; hardware writes much faster. The bytes "
		                  "for each lookup are real.");
	fputs("<section id=\"life\"><h2>Drive life</h2><p>A projection: how long a new drive would "
	      "last if this "
	      "workload ran without a break.</p>\n",
	      out);
	markup_grid(out, &table);
	markup_list(out, "note", &notes);
	fputs("</section>\n", out);
}
