/* Where the bytes went, as stacked bars and as a table. */
#include "reports/pages/run/figures.h"
#include "reports/pages/run/section.h"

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

static double value_at(const struct summary_cell *cell, const char *metric, size_t trial)
{
	return number_at(&cell_metric(cell, metric)->values, trial);
}

/* The trial whose system WAF has this rank, or just that trial if there is no WAF. */
static size_t trial_ranked(const struct summary_cell *cell, size_t rank)
{
	const struct numbers *wafs = &cell_metric(cell, "waf_system")->values;
	auto_sample struct sample sorted = sample_of(wafs->items, wafs->count);

	for (size_t trial = 0; trial < sorted.count; trial++)
		if (wafs->items[trial] == sorted.values[rank])
			return trial;
	return rank;
}

/* From the median trial, or the middle two, so that the parts add up to the median WAF. */
static double stage_amount(const struct summary_cell *cell, size_t stage, const char *per)
{
	double sum = 0;

	for (size_t side = 0; side < 2; side++) {
		size_t trial = trial_ranked(cell, (cell->trials - side) / 2);
		double bytes = value_at(cell, stages[stage].metric, trial);

		if (stage == STAGE_NAND)
			bytes = isnan(value_at(cell, "waf_nand", trial))
			                ? NAN
			                : bytes - value_at(cell, "smart_write_bytes", trial);
		sum += bytes / (per ? value_at(cell, per, trial) : 1);
	}
	return sum / 2;
}

static double bar_length(const struct summary_cell *cell, const char *per, size_t stage_count)
{
	double sum = 0;

	for (size_t stage = 0; stage < stage_count; stage++)
		sum += fmax(stage_amount(cell, stage, per), 0);
	return sum;
}

static void add_bar(struct table *bars, const struct summary_cell *cell, const struct scale *scale,
                    size_t stage_count, double longest)
{
	const char *per = scale->per;
	bool per_write = scale == scales;
	struct label (*format)(double) = per_write ? units_number : units_bytes;
	double total =
		per_write ? cell_median(cell, "waf_system") : bar_length(cell, per, STAGE_NAND);

	table_add(bars, "%s", name_of(cell));
	for (size_t stage = 0; stage < stage_count; stage++) {
		double amount = stage_amount(cell, stage, per);
		struct table_entry *part = table_add(bars, "%s", format(amount).text);

		part->share = amount / longest;
		part->tip = xasprintf(
			"%s: %s%s (%s in the window)", stages[stage].name, part->text, scale->each,
			units_bytes(amount * (per ? cell_median(cell, per) : 1)).text);
	}
	table_add(bars, "%s", format(total).text);
}

static struct table bars_of(const struct summary *policies, const struct scale *scale)
{
	size_t stage_count = figures_exist(policies, "waf_nand") ? ARRAY_SIZE(stages) : STAGE_NAND;
	struct table bars = table_with("Policy");
	double longest = 0;

	bars.style = TABLE_BARS;
	for_each(stage, stages, stage_count)
		table_add_column(&bars, "%s", stage->name)->colour = stage->colour;
	table_add_column(&bars, "Total");
	for_each(cell, policies->cells, policies->cell_count)
		if (cell->trials)
			longest = fmax(longest, bar_length(cell, scale->per, stage_count));
	for_each(cell, policies->cells, policies->cell_count)
		if (cell->trials)
			add_bar(&bars, cell, scale, stage_count, longest);
	return bars;
}

void flow_section(struct document *doc, const struct run_view *run)
{
	const struct summary *policies = &run->policies;
	const struct scale *scale = scales;

	for_each(cell, policies->cells, policies->cell_count)
		while (scale->per && cell->trials && !(cell_median(cell, scale->per) > 0))
			scale++;
	document_section(doc, &(struct section){ "bytes", "Where the bytes went", scale->caption,
	                                         DETAIL_FULL });
	document_table(doc, bars_of(policies, scale));
	doc->detail = DETAIL_MAIN;
	document_table(doc, figures_table(policies, BYTE_METRICS));
}
