#include "reports/pages/run/figures.h"

#include "reports/pages/run/section.h"

static void add_name(struct table *table, const struct summary_cell *cell)
{
	if (!cell_is_valid(cell))
		table_add(table, "%s (%s)", name_of(cell), trial_status_name(cell->status));
	else
		table_add(table, "%s%s", name_of(cell),
		          cell->settled == ANSWER_YES ? "" : " (not settled)");
}

static void add_figure(struct table *table, const struct summary_cell *cell,
                       const struct metric *metric)
{
	const struct summary_metric *entry = cell_metric(cell, metric->name);
	auto_sample struct sample sample = sample_of(entry->values.items, entry->values.count);
	struct label median = metric_label(metric, entry->median);

	if (!cell->trials)
		table_add(table, "-");
	else if (metric->unit == UNIT_RATIO && sample.count > 1)
		table_add(table, "%s ±%.2f", median.text,
		          (sample.values[sample.count - 1] - sample.values[0]) / 2);
	else
		table_add(table, "%s%s", sample.count && entry->lower_bound ? "≥" : "",
		          median.text);
}

struct table figures_table(const struct summary *summary, const char *names)
{
	struct table table = table_with(summary_has_policies(summary) ? "Policy" : "Probe");
	auto_words struct words columns = { 0 };

	words_split(&columns, names, ' ');
	for_each(name, columns.items, columns.count) {
		const struct metric *metric = metric_find(*name);

		table_add_column(&table, "%s%s", metric->title,
		                 metric->timed && summary->run.platform.emulated ? "*" : "");
	}
	for_each(cell, summary->cells, summary->cell_count) {
		add_name(&table, cell);
		for_each(name, columns.items, columns.count)
			add_figure(&table, cell, metric_find(*name));
	}
	return table;
}

bool figures_exist(const struct summary *summary, const char *name)
{
	for_each(cell, summary->cells, summary->cell_count)
		if (!isnan(cell_median(cell, name)))
			return true;
	return false;
}
