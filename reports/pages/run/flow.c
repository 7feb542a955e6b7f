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
	{ "ssd_tiering_write_bytes", "SSD writes by tiering", 3 },
	{ "ssd_refill_bytes", "Refills from SSD", 5 },
	{ "nand_write_bytes", "Extra flash writes inside the SSD (not in the total)", 4 },
};

#define STAGE_NAND (ARRAY_SIZE(stages) - 1)

/* The bars are drawn on the first of these that every cell has. */
static const struct scale {
	const char *per, *each, *caption;
} scales[] = {
	{ "app_write_bytes", " for each byte written",
	  "Bytes written on every tier for each byte that the application wrote. The total is the "
	  "system WAF. Each part is a separate median, so the parts may not add up to it "
	  "exactly." },
	{ "lookups", " for each lookup", "Bytes written on every tier for each lookup." },
	{ NULL, "", "Bytes that tiering wrote during the measurement window." },
};

/* The same median as the table has. What the drive added is known only where its WAF is. */
static double stage_bytes(const struct summary_cell *cell, size_t stage)
{
	double bytes = cell_median(cell, stages[stage].metric);

	if (stage != STAGE_NAND)
		return bytes;
	return isnan(cell_median(cell, "waf_nand"))
	               ? NAN
	               : bytes - cell_median(cell, "smart_write_bytes");
}

static double stage_amount(const struct summary_cell *cell, size_t stage, const char *per)
{
	return stage_bytes(cell, stage) / (per ? cell_median(cell, per) : 1);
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
		part->tip = xasprintf("%s: %s%s (%s in the window)", stages[stage].name, part->text,
		                      scale->each, units_bytes(stage_bytes(cell, stage)).text);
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
	document_section(doc, &(struct section){ "bytes", "Where the bytes went" });
	doc->detail = DETAIL_FULL;
	if (figures_exist(policies, "swap_out_bytes"))
		document_text(doc, TEXT_PARAGRAPH, "%s", scale->caption);
	document_table(doc, bars_of(policies, scale));
	doc->detail = DETAIL_MAIN;
	document_table(doc, figures_table(policies, BYTE_METRICS));
}
