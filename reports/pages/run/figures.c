#include "reports/pages/run/figures.h"

#include "reports/pages/run/section.h"

static void add_name(struct table *table, const struct summary_cell *cell)
{
	if (!cell_is_valid(cell))
		table_add(table, "%s (%s)", name_of(cell), trial_status_name(cell->status));
	else
		table_add(table, "%s%s", name_of(cell),
		          cell->settled != ANSWER_YES       ? " (no steady state)"
		          : cell_is_reference(&cell->facts) ? " (reference)"
		                                            : "");
}

/* "At least 0" says nothing. */
static bool is_empty_bound(const struct summary_metric *entry)
{
	return entry->lower_bound && entry->median == 0;
}

static bool has_a_figure(const struct summary_cell *cell, const struct words *metrics)
{
	for_each(name, metrics->items, metrics->count)
		if (!isnan(cell_median(cell, *name)) && !is_empty_bound(cell_metric(cell, *name)))
			return true;
	return false;
}

static void add_figure(struct table *table, const struct summary_cell *cell,
                       const struct metric *metric)
{
	const struct summary_metric *entry = cell_metric(cell, metric->name);
	auto_sample struct sample sample = sample_of(entry->values.items, entry->values.count);
	struct label median = metric_label(metric, entry->median);

	if (!cell->trials || is_empty_bound(entry))
		table_add(table, "-");
	else if (metric->unit == UNIT_RATIO && sample.count > 1)
		table_add(table, "%s ±%.*f", median.text,
		          entry->median < 10 ? 2 : entry->median < 100,
		          (sample.values[sample.count - 1] - sample.values[0]) / 2);
	else
		table_add(table, "%s%s", sample.count && entry->lower_bound ? "≥" : "",
		          median.text);
}

static struct table table_of(const struct summary *summary, const char *names, bool has_every_cell)
{
	struct table table = table_with(summary_has_policies(summary) ? "Policy" : "Probe");
	auto_words struct words asked = { 0 };
	auto_words struct words columns = { 0 };

	words_split(&asked, names, ' ');
	for_each(name, asked.items, asked.count)
		if (summary_find_metric(summary, *name))
			words_add(&columns, "%s", *name);
	for_each(name, columns.items, columns.count) {
		const struct metric *metric = summary_find_metric(summary, *name);

		table_add_column(&table, "%s%s", metric->title,
		                 metric->timed && summary->run.platform.emulated ? "*" : "");
	}
	for_each(cell, summary->cells, summary->cell_count) {
		if (!has_every_cell && !has_a_figure(cell, &columns))
			continue;
		add_name(&table, cell);
		for_each(name, columns.items, columns.count)
			add_figure(&table, cell, summary_find_metric(summary, *name));
	}
	table_drop_silent_columns(&table);
	return table;
}

struct table figures_table(const struct summary *summary, const char *names)
{
	return table_of(summary, names, false);
}

struct table figures_table_of_all(const struct summary *summary, const char *names)
{
	return table_of(summary, names, true);
}

struct table figures_bars(const struct summary *summary, const struct metric *metric, size_t colour)
{
	struct table bars = table_with("Cell,Figure,Total");
	double longest = 0;

	bars.style = TABLE_BARS;
	for_each(cell, summary->cells, summary->cell_count)
		longest = fmax(longest, cell_is_valid(cell) ? cell_median(cell, metric->name) : 0);
	for_each(cell, summary->cells, summary->cell_count) {
		double median = cell_median(cell, metric->name);
		struct table_entry *part;

		if (!cell_is_valid(cell) || isnan(median))
			continue;
		add_name(&bars, cell);
		part = table_add(&bars, "%s", metric_label(metric, median).text);
		part->share = median / longest;
		part->colour = colour;
		part->tip = xasprintf("%s: %s", name_of(cell), part->text);
		table_add(&bars, "%s", metric_label(metric, median).text);
	}
	return bars;
}

bool figures_show_something(const struct summary *summary, const char *name)
{
	for_each(cell, summary->cells, summary->cell_count)
		if (cell_median(cell, name) > 0)
			return true;
	return false;
}

bool figures_exist(const struct summary *summary, const char *name)
{
	for_each(cell, summary->cells, summary->cell_count)
		if (!isnan(cell_median(cell, name)))
			return true;
	return false;
}
