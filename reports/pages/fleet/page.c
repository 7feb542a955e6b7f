/* A fleet, with what needs attention first and nothing unfolded that grows with its size. */
#include "reports/formats/view.h"
#include "reports/pages/run/sections.h"
#include "reports/results.h"

#define ROWS_MAX 30

static void add_host(struct grid *grid, const json_t *host)
{
	grid_add(grid, "%s", doc_text(host, "name"));
	grid_add(grid, "%s", doc_text(host, "verdict"));
	grid_add(grid, "%s", doc_text(host, "kernel"));
	grid_add(grid, "%s",
	         doc_get(host, "reason") || !json_array_size(doc_get(host, "outliers"))
	                 ? doc_text(host, "reason")
	                 : "an outlier");
	words_add(&grid->links, "%s", doc_text(host, "link"));
}

/* Worst first. A large fleet's passing hosts are only in the list of all. */
static void write_hosts(FILE *out, const json_t *fleet, const struct layout *layout, bool of_all)
{
	static const char *const order[] = { "fail",       "missing", "error",
		                             "not-judged", "warn",    "pass" };
	CLEANUP(grid_free) struct grid grid = grid_with("Host,Verdict,Kernel,Why");
	const json_t *hosts = doc_get(fleet, "hosts"), *host;
	bool is_large = json_array_size(hosts) > ROWS_MAX && !of_all;
	auto_free char *title = NULL;
	size_t i, count = 0;

	grid.is_text = true;
	grid.is_folded = of_all;
	for (size_t v = 0; v < ARRAY_SIZE(order) - is_large; v++)
		json_array_foreach(hosts, i, host)
			if (text_equal(doc_text(host, "verdict"), order[v]) &&
			    (count++ < ROWS_MAX || of_all))
				add_host(&grid, host);
	title = !is_large ? xstrdup(of_all ? "Every host" : "Hosts")
	        : count > ROWS_MAX
	                ? xasprintf("The first %d of %zu hosts that did not pass", ROWS_MAX, count)
	                : xstrdup("Hosts that did not pass");
	if (count)
		layout->table(out, title, &grid);
}

static int furthest_first(const void *a, const void *b)
{
	double x = fabs(doc_number(*(json_t *const *)a, "change")),
	       y = fabs(doc_number(*(json_t *const *)b, "change"));

	x = isnan(x) ? INFINITY : x;
	y = isnan(y) ? INFINITY : y;
	return (x < y) - (x > y);
}

static void write_against_fleet(FILE *out, const json_t *entries, const char *what,
                                const struct layout *layout)
{
	size_t count = json_array_size(entries);
	auto_free const json_t **sorted = xcalloc(count, sizeof(json_t *));
	CLEANUP(grid_free)
	struct grid grid = grid_with("Host,Cell and metric,Value,Fleet's median,Difference");
	auto_free char *title =
		count > ROWS_MAX ? xasprintf("%s: the furthest %d of %zu", what, ROWS_MAX, count)
				 : xstrdup(what);

	grid.is_text = true;
	for (size_t i = 0; i < count; i++)
		sorted[i] = json_array_get(entries, i);
	qsort(sorted, count, sizeof(json_t *), furthest_first);
	for (size_t i = 0; i < MIN(count, ROWS_MAX); i++) {
		const struct metric *metric = metric_find(doc_text(sorted[i], "metric"));

		grid_add(&grid, "%s", doc_text(sorted[i], "host"));
		grid_add(&grid, "%s: %s", doc_text(sorted[i], "name"), metric->name);
		grid_add(&grid, "%s", metric_label(metric, doc_number(sorted[i], "value")).text);
		grid_add(&grid, "%s", metric_label(metric, doc_number(sorted[i], "median")).text);
		grid_add(&grid, "%s%s%s", gate_change_label(doc_number(sorted[i], "change")).text,
		         doc_get(sorted[i], "verdict") ? ", " : "", doc_text(sorted[i], "verdict"));
	}
	if (count)
		layout->table(out, title, &grid);
}

static void write_figures(FILE *out, const json_t *fleet, const struct layout *layout)
{
	CLEANUP(grid_free)
	struct grid grid = grid_with("Cell and metric,Hosts,Lowest,Median,Highest");
	auto_free struct chart *chart = xcalloc(1, sizeof(*chart));
	auto_free char *charts = NULL;
	size_t i, size;
	FILE *drawn = must(open_memstream(&charts, &size));
	const json_t *figure;

	json_array_foreach(doc_get(fleet, "figures"), i, figure) {
		const struct metric *metric = metric_find(doc_text(figure, "metric"));
		CLEANUP(sample_free)
		struct sample values = sample_from_json(doc_get(figure, "values"));
		auto_free char *title =
			xasprintf("%s: %s", doc_text(figure, "name"), metric->title);

		grid_add(&grid, "%s: %s", doc_text(figure, "name"), metric->name);
		grid_add(&grid, "%zu", values.count);
		grid_add(&grid, "%s", metric_label(metric, values.values[0]).text);
		grid_add(&grid, "%s", metric_label(metric, sample_median(&values)).text);
		grid_add(&grid, "%s", metric_label(metric, values.values[values.count - 1]).text);
		chart_start(chart, title, "hosts, in order of value", metric);
		chart_set_ranks(chart, values.count);
		chart_add_ranked(chart, &values, "hosts", 0);
		if (i < CHARTED_MAX)
			chart_write(drawn, chart);
	}
	fclose(drawn);
	if (grid_rows(&grid) > 1)
		layout->table(out, "Across the fleet", &grid);
	if (layout->close)
		fprintf(out, "<div class=\"charts three\">\n%s</div>\n", charts);
}

static void write_fleet(FILE *out, const json_t *fleet, const struct layout *layout)
{
	layout->open(out, "Fleet", doc_text(fleet, "finding"), doc_text(fleet, "verdict"));
	write_hosts(out, fleet, layout, false);
	write_against_fleet(out, doc_get(fleet, "outliers"), "Outliers", layout);
	write_against_fleet(out, doc_get(fleet, "stragglers"),
	                    "The host that would hold back a synchronous job", layout);
	write_figures(out, fleet, layout);
	if (layout->close && json_array_size(doc_get(fleet, "hosts")) > ROWS_MAX)
		write_hosts(out, fleet, layout, true);
}

static void add_cases(struct junit *suite, const json_t *fleet)
{
	const json_t *host;
	size_t i;

	json_array_foreach(doc_get(fleet, "hosts"), i, host) {
		if (text_equal(doc_text(host, "verdict"), "error") ||
		    text_equal(doc_text(host, "verdict"), "missing"))
			junit_add(suite, "tierbench.fleet", doc_text(host, "name"), JUNIT_ERROR,
			          doc_text(host, "reason"));
		else
			junit_add_verdict(suite, "tierbench.fleet", doc_text(host, "name"), host);
	}
}

const struct view fleet_view = { "fleet view", write_fleet, add_cases };
