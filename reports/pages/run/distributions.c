/* Latency tails, and the reuse that the access stream had. */
#include "base/histogram.h"
#include "reports/pages/run/sections.h"

void html_start_tail(struct chart *chart, const json_t *summary, const char *title)
{
	chart_start_tails(chart, title, doc_flag(summary, "platform.emulated"));
}

void html_add_tail(struct chart *chart, const json_t *entry, const char *name, size_t colour)
{
	auto_free struct histogram *histogram = xcalloc(1, sizeof(*histogram));

	histogram_merge_json(histogram, doc_get(entry, "histogram"));
	chart_add_tail(chart, histogram, name, colour);
}

static void write_tail(FILE *out, const json_t *summary, size_t first, size_t end,
                       const char *metric, const char *title)
{
	auto_free struct chart *chart = xcalloc(1, sizeof(*chart));

	html_start_tail(chart, summary, title);
	for (size_t c = first; c < end; c++) {
		const json_t *cell = json_array_get(doc_get(summary, "cells"), c);

		if (doc_count(cell, "trials"))
			html_add_tail(chart, summary_metric(cell, metric), doc_text(cell, "name"),
			              c - first);
	}
	chart_write(out, chart);
}

void html_write_tails(FILE *out, const json_t *summary)
{
	CLEANUP(grid_free)
	struct grid table = tables_of(
		summary,
		"step_p50_ns step_p99_ns step_p999_ns access_p50_ns access_p99_ns access_p999_ns");
	CLEANUP(grid_free) struct grid stragglers = tables_stragglers(summary);
	const json_t *cells = doc_get(summary, "cells");

	fputs("<section id=\"tails\"><h2>Latency tails</h2><p>The curves pool all trials, and the "
	      "table has the median of their percentiles. A percentile needs ten samples beyond "
	      "it.</p><div class=\"charts two\">\n",
	      out);
	for (size_t first = 0, end, drawn = 0;
	     first < json_array_size(cells) && drawn < CHARTED_MAX; first = end, drawn++) {
		end = MIN(summary_group_end(cells, first), first + CHART_SERIES_MAX);
		write_tail(out, summary, first, end, "step_p99_ns", "A whole step");
		write_tail(out, summary, first, end, "access_p99_ns",
		           "One row access, faults included");
	}
	fputs("</div>\n", out);
	markup_grid(out, &table);
	fputs("<h3>Synchronous SGD</h3><p>A projection: the mean step time of a job that waits for "
	      "its slowest "
	      "worker, and its ratio to one worker's. It assumes that workers' steps are "
	      "independent draws "
	      "from those measured here, and that communication and any throttle's rests are free. "
	      "N workers need 10 N "
	      "measured "
	      "steps.</p>\n",
	      out);
	markup_grid(out, &stragglers);
	fputs("</section>\n", out);
}

static void add_shares(struct chart *chart, const json_t *shares, const char *name, size_t colour)
{
	double *y = chart_add_series(chart, name, colour);

	for (size_t b = 0; b < chart->points; b++)
		y[b] = doc_number(json_array_get(shares, b), "");
}

static void write_reuse_chart(FILE *out, const json_t *cell, const char *title)
{
	const json_t *seen = doc_get(cell, "locality.reuse_shares"),
		     *asked = doc_get(cell, "spec.data.reuse_shares");
	const json_t *whole = doc_get(cell, "locality.whole_window.reuse_shares") ?: seen;
	auto_free struct chart *chart = xcalloc(1, sizeof(*chart));
	double worst = 0;

	*chart = (struct chart){ title,
		                 "times a row is used in the window",
		                 "share of lookups",
		                 .format = units_percent,
		                 .points = MIN(json_array_size(seen), CHART_POINTS_MAX),
		                 .label_every = 4 };
	for (size_t b = 0; b < chart->points; b++) {
		chart->x[b] = (double)b;
		chart->x_labels[b] = units_reuse_bin(b, chart->points);
		worst = fmax(worst, fabs(doc_number(json_array_get(whole, b), "") -
		                         doc_number(json_array_get(asked, b), "")));
	}
	if (asked) {
		add_shares(chart, asked, "asked for", 7);
		chart->series[0].dashed = true;
	}
	add_shares(chart, seen, "seen", 0);
	if (whole != seen)
		add_shares(chart, whole, "the stream's whole window", 1);
	fputs("<div>", out);
	chart_write(out, chart);
	fprintf(out, "<p class=\"note\">%s lookups went to %s distinct rows. ",
	        units_count(doc_number(cell, "locality.lookups")).text,
	        units_count(doc_number(cell, "locality.distinct_rows")).text);
	if (doc_count(cell, "locality.windows"))
		fputs("That is the last whole window of a trial. ", out);
	else
		fprintf(out,
		        "That is a whole trial, but only part of a window of %s, so it shows less "
		        "reuse. ",
		        units_count(doc_number(cell, "locality.reuse_window")).text);
	if (asked)
		fprintf(out,
		        "Over the whole window, every share is within %.4f of what was asked for.",
		        ceil(worst * 1e4) / 1e4);
	fputs("</p></div>\n", out);
}

void html_write_reuse(FILE *out, const json_t *summary)
{
	const json_t *cells = doc_get(summary, "cells"), *finding;
	size_t first = 0, drawn = 0, group;

	json_array_foreach(doc_get(summary, "findings"), group, finding) {
		size_t end = summary_group_end(cells, first);

		while (first < end && !doc_get(json_array_get(cells, first), "locality"))
			first++;
		if (first < end && drawn < CHARTED_MAX) {
			if (!drawn++)
				fputs("<section id=\"reuse\"><h2>The access stream</h2><p>How "
				      "often rows were reused, counted from the lookups "
				      "that ran. The default shares of the reuse distribution are "
				      "from Meta's published dlrm_datasets.</p>"
				      "<div class=\"charts two\">\n",
				      out);
			write_reuse_chart(out, json_array_get(cells, first),
			                  *doc_text(finding, "name") ? doc_text(finding, "name")
			                                             : "Reuse");
		}
		first = end;
	}
	if (drawn)
		fputs("</div></section>\n", out);
}
