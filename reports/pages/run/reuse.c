/* The reuse that the access stream had, beside what was asked for. */
#include "reports/pages/run/section.h"

static void add_shares(struct chart *chart, const struct numbers *shares, const char *name,
                       size_t colour)
{
	double *y = chart_add_series(chart, name, colour);

	for (size_t bin = 0; bin < chart->points; bin++)
		y[bin] = number_at(shares, bin);
}

/* The caller frees it. */
static char *describe(const struct locality_facts *seen, const struct numbers *asked)
{
	const struct numbers *whole = &(seen->whole_window ?: seen)->reuse_shares;
	char *note = xasprintf("%s lookups went to %s distinct rows.",
	                       units_count((double)seen->lookups).text,
	                       units_count((double)seen->distinct_rows).text);
	double worst = 0;

	if (seen->windows)
		text_append(&note, " ",
		            "These counts are from the last complete reuse window of a trial.");
	else
		text_append(&note, " ",
		            "The whole trial was shorter than one reuse window of %s lookups, so "
		            "it shows less reuse.",
		            units_count((double)seen->reuse_window).text);
	for (size_t bin = 0; bin < asked->count; bin++)
		worst = fmax(worst, fabs(number_at(whole, bin) - asked->items[bin]));
	if (asked->count)
		text_append(&note, " ",
		            "Over a complete reuse window, every share is within %.4f of what was "
		            "asked for.",
		            ceil(worst * 1e4) / 1e4);
	return note;
}

static void add_chart(struct document *doc, const struct summary_cell *cell, const char *title)
{
	const struct locality_facts *seen = cell->locality;
	const struct numbers *asked = &cell->facts.spec.reuse_shares;
	auto_free char *note = describe(seen, asked);
	struct chart chart = {
		.title = title && *title ? title : "Reuse",
		.x_title = "times a row is used in a reuse window",
		.y_title = "share of lookups",
		.format = units_percent,
		.points = MIN(seen->reuse_shares.count, CHART_POINTS_MAX),
		.label_every = 8,
		.note = note,
		.size = CHART_LARGE,
	};

	for (size_t bin = 0; bin < chart.points; bin++) {
		chart.x[bin] = (double)bin;
		chart.x_labels[bin] = units_reuse_bin(bin, chart.points);
	}
	if (asked->count) {
		add_shares(&chart, asked, "asked for", 7);
		chart.series[0].dashed = true;
	}
	add_shares(&chart, &seen->reuse_shares, "seen", 0);
	if (seen->whole_window)
		add_shares(&chart, &seen->whole_window->reuse_shares, "a complete reuse window", 1);
	document_chart(doc, &chart);
}

/* Policies share their stream, so one cell stands for each workload and sweep point. */
void reuse_section(struct document *doc, const struct run_view *run)
{
	const struct finding *finding = run->policies.findings;
	size_t drawn = 0;

	document_section(
		doc, &(struct section){ "reuse", "The workload's access pattern",
	                                "How often the workload used the same row again, counted "
	                                "from the lookups that ran. Reuse is counted over a fixed "
	                                "number of lookups, the reuse window. The default reuse "
	                                "distribution is from Meta's published dlrm_datasets.",
	                                DETAIL_FULL });
	for_each_group(first, &run->policies) {
		size_t size = summary_group_size(&run->policies, first), c = 0;

		while (c < size && !first[c].locality)
			c++;
		if (c < size && drawn++ < CHARTED_MAX)
			add_chart(doc, &first[c], finding->name);
		finding++;
	}
}
