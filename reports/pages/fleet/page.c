#include "reports/pages/fleet/page.h"

#include "reports/pages/changes.h"
#include "reports/pages/charts.h"
#include "reports/pages/terms.h"
#include "reports/pages/verdicts.h"

#define ROWS_MAX 30
#define HOST_HEADING "Host,Verdict,Kernel,Why"
#define CASE_GROUP "tierbench.fleet"

static bool needs_a_look(const struct host *host)
{
	return host->outcome.grade != GRADE_PASS || host->outlier_count;
}

static enum tone tone_of(const struct host *host)
{
	return host->outcome.grade == GRADE_PASS && host->outlier_count
	               ? TONE_WARNING
	               : verdict_tone(grade_verdict(host->outcome.grade));
}

/* Wherever a host is named, it is a link, and marked if it needs a look. */
static void add_name(struct table *table, const struct host *host)
{
	struct table_entry *entry = table_add(table, "%s", host->name);

	entry->link = text_copy(host->link);
	entry->tone = needs_a_look(host) ? tone_of(host) : TONE_NONE;
}

static void add_host(struct table *table, const struct host *host)
{
	auto_free char *why = text_copy(host->reason);

	if (host->outlier_count)
		text_append(&why, "; ", "%s of %s differs from the fleet's median by %s",
		            host->outliers->move.metric->name, host->outliers->name,
		            change_label(host->outliers->move.change).text);
	add_name(table, host);
	table_add(table, "%s%s", grade_names[host->outcome.grade],
	          host->outlier_count ? ", outlier" : "")
		->tone = tone_of(host);
	table_add(table, "%s", host->kernel);
	table_add(table, "%s", why ?: "");
}

/* The first `most`, with those that failed at the top and those that simply passed at the bottom.
 */
static void add_hosts(struct table *table, const struct fleet *fleet, size_t most)
{
	static const enum grade order[] = { GRADE_FAIL,       GRADE_MISSING, GRADE_ERROR,
		                            GRADE_NOT_JUDGED, GRADE_WARN,    GRADE_PASS };
	size_t count = 0;

	table->text_columns = table->columns;
	for_each(verdict, order, ARRAY_SIZE(order))
		for (int of_outliers = 1; of_outliers >= 0; of_outliers--)
			for_each(host, fleet->hosts, fleet->host_count)
				if (host->outcome.grade == *verdict &&
				    (host->outlier_count > 0) == of_outliers && count++ < most)
					add_host(table, host);
	table_drop_silent_columns(table);
}

static void draw_figure(struct document *doc, const struct figure *figure)
{
	auto_sample struct sample values = sample_of(figure->values.items, figure->values.count);
	struct chart chart;

	chart_start(&chart, document_keep(doc, "%s: %s", figure->name, figure->metric->title),
	            "hosts, in order of value", figure->metric);
	chart_set_ranks(&chart, values.count);
	chart_add_ranked(&chart, &values, "hosts", 0);
	document_chart(doc, &chart);
}

/* The one in which the first outlier stands out, or else the first; or NULL. */
static const struct figure *leading_figure(const struct fleet *fleet)
{
	for_each(figure, fleet->figures, fleet->outlier_count ? fleet->figure_count : 0)
		if (figure->name == fleet->outliers->name &&
		    figure->metric == fleet->outliers->move.metric)
			return figure;
	return fleet->figure_count ? fleet->figures : NULL;
}

/* A large fleet's other hosts are only in the list of all. */
static void write_answer(struct document *doc, const struct fleet *fleet)
{
	size_t count = 0;

	for_each(host, fleet->hosts, fleet->host_count) {
		count += fleet->host_count <= ROWS_MAX || needs_a_look(host);
		if (host->link && needs_a_look(host))
			*APPEND(doc->links, doc->link_count) =
				(struct named_link){ host->name, host->link };
	}
	document_section(doc, &(struct section){ "answer", .detail = DETAIL_ANSWER });
	if (leading_figure(fleet))
		draw_figure(doc, leading_figure(fleet));
	add_hosts(document_table(doc, table_with(HOST_HEADING)), fleet, MIN(count, ROWS_MAX));
	if (count > ROWS_MAX)
		document_text(doc, TEXT_NOTE,
		              "These are the first %d of %zu hosts that need attention.", ROWS_MAX,
		              count);
}

static double distance_of(const struct standing *standing)
{
	return isfinite(standing->move.change) ? fabs(standing->move.change) : INFINITY;
}

static int furthest_first(const void *a, const void *b)
{
	double x = distance_of(a), y = distance_of(b);

	return (x < y) - (x > y);
}

static void write_standings(struct document *doc, const struct fleet *fleet, const char *title,
                            const struct standing *standings, size_t count)
{
	auto_free struct standing *sorted = xcalloc(count, sizeof(*sorted));
	struct table *table;

	for (size_t i = 0; i < count; i++)
		sorted[i] = standings[i];
	qsort(sorted, count, sizeof(*sorted), furthest_first);
	if (count > ROWS_MAX)
		title = document_keep(doc, "%s: the furthest %d of %zu", title, ROWS_MAX, count);
	table = document_titled_table(
		doc, title, "Host,Configuration and metric,Value,Fleet's median,Difference");
	table->text_columns = 2;
	for_each(standing, sorted, MIN(count, ROWS_MAX)) {
		const struct move *move = &standing->move;

		add_name(table, &fleet->hosts[standing->host_index]);
		table_add(table, "%s: %s", standing->name, move->metric->name);
		table_add(table, "%s", metric_label(move->metric, move->after).text);
		table_add(table, "%s", metric_label(move->metric, move->before).text);
		if (standing->is_outlier)
			table_add(table, "%s, %s", change_label(move->change).text,
			          change_verdict_names[move->verdict]);
		else
			table_add(table, "%s", change_label(move->change).text);
	}
}

static void write_figures(struct document *doc, const struct fleet *fleet)
{
	struct table *table = document_titled_table(
		doc, "Across the fleet", "Configuration and metric,Hosts,Lowest,Median,Highest");

	for_each(figure, fleet->figures, fleet->figure_count) {
		const struct metric *metric = figure->metric;
		auto_sample struct sample values =
			sample_of(figure->values.items, figure->values.count);

		table_add(table, "%s: %s", figure->name, metric->name);
		table_add(table, "%zu", values.count);
		table_add(table, "%s", metric_label(metric, values.values[0]).text);
		table_add(table, "%s", metric_label(metric, figure->median).text);
		table_add(table, "%s", metric_label(metric, values.values[values.count - 1]).text);
		if (figure - fleet->figures < CHARTED_MAX)
			draw_figure(doc, figure);
	}
}

static void add_cases(struct document *doc, const struct fleet *fleet)
{
	doc->suite.name = "fleet view";
	for_each(host, fleet->hosts, fleet->host_count) {
		if (host->outcome.grade == GRADE_ERROR || host->outcome.grade == GRADE_MISSING)
			document_case(doc, CASE_GROUP, host->name, CASE_ERROR, host->reason);
		else
			verdict_add_case(doc, CASE_GROUP, host->name,
			                 grade_verdict(host->outcome.grade), host->reason);
	}
}

void fleet_page(struct document *doc, const struct fleet *fleet)
{
	doc->title = "Fleet";
	doc->headline = fleet->finding;
	doc->verdict = verdict_tone(fleet->verdict);

	write_answer(doc, fleet);
	write_standings(doc, fleet, "Outliers", fleet->outliers, fleet->outlier_count);
	write_standings(doc, fleet, "The slowest host, which would hold back a synchronous job",
	                fleet->stragglers, fleet->straggler_count);
	write_figures(doc, fleet);
	if (fleet->host_count > ROWS_MAX)
		add_hosts(document_folded_table(doc, "Every host", HOST_HEADING), fleet, SIZE_MAX);
	terms_explain(doc);
	add_cases(doc, fleet);
}
