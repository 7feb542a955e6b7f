/* Every error counter, before and after, if the run is a qualification or one has moved. */
#include "reports/pages/run/section.h"
#include "reports/pages/verdicts.h"

static void add_reading(struct table *table, double value)
{
	if (isnan(value))
		table_add(table, "n/a");
	else
		table_add(table, "%.15g", value);
}

void health_section(struct document *doc, const struct run_view *run)
{
	const struct summary *summary = run->summary;
	bool is_shown = summary->qualification;
	struct table *table;

	for_each(counter, summary->health, summary->health_count)
		is_shown |= health_is_faulty(counter);
	if (!is_shown)
		return;
	document_section(doc, &(struct section){ .title = "Health" });
	table = document_table(doc, table_with("Counter,Before,After,Verdict"));
	for_each(counter, summary->health, summary->health_count) {
		table_add(table, "%s", counter->name);
		add_reading(table, counter->before);
		add_reading(table, counter->after);
		table_add_verdict(table, counter->judgement.verdict);
	}
}
