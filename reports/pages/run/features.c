/* A table for each part that only some cells have, as the metric table names them. */
#include "reports/pages/run/figures.h"
#include "reports/pages/run/section.h"

/* `first` is the first of the feature's metrics. */
static void add_feature(struct document *doc, const struct summary *summary,
                        const struct metric *first)
{
	const struct feature *feature = first->needs;
	struct summary part = { .run = summary->run };
	auto_free char *names = NULL;

	for (const struct metric *metric = first; metric && metric->needs == feature;
	     metric = metric_next(metric))
		text_append(&names, " ", "%s", metric->name);
	if (feature->beside)
		text_append(&names, " ", "%s", feature->beside);
	for_each(cell, summary->cells, summary->cell_count)
		if (cell->trials && !cell_metric(cell, first->name)->lacks_feature)
			*APPEND(part.cells, part.cell_count) = *cell;
	document_section(doc, &(struct section){ .title = feature->title,
	                                         .is_folded = summary->qualification });
	document_table(doc, figures_table(&part, names));
	free(part.cells);
}

static void add_own_figures(struct document *doc, const struct summary *summary)
{
	auto_free char *names = NULL;

	for_each_metric_of(metric, summary) if (metric->is_app)
		text_append(&names, " ", "%s", metric->name);
	if (!names)
		return;
	document_section(doc, &(struct section){ "app", "The program's own figures" });
	document_table(doc, figures_table(summary, names));
}

void features_section(struct document *doc, const struct run_view *run)
{
	const struct feature *previous = NULL;

	add_own_figures(doc, run->summary);
	for_each_metric(metric) {
		if (metric->needs && metric->needs != previous)
			add_feature(doc, run->summary, metric);
		previous = metric->needs;
	}
}
