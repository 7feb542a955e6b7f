#include "reports/pages/changes.h"

struct label change_label(double change)
{
	struct label label = { "n/a" };

	/* What rounds to zero would otherwise keep its minus sign. */
	if (fabs(change) < 0.0005)
		change = 0;
	if (isfinite(change))
		snprintf(label.text, sizeof(label.text), fabs(change) < 10 ? "%+.1f%%" : "%+.0f%%",
		         100 * change);
	return label;
}

void table_add_move(struct table *table, const char *cell, const struct move *move)
{
	table_add(table, "%s: %s", cell, move->metric->name);
	table_add(table, "%s", metric_label(move->metric, move->before).text);
	table_add(table, "%s", metric_label(move->metric, move->after).text);
	table_add(table, "%s", change_label(move->change).text);
}

void table_add_change_verdict(struct table *table, enum change_verdict verdict)
{
	struct table_entry *entry = table_add(table, "%s", change_verdict_names[verdict]);

	entry->tone = verdict == CHANGE_WORSE    ? TONE_BAD
	              : verdict == CHANGE_BETTER ? TONE_GOOD
	                                         : TONE_UNSURE;
}

struct table *document_titled_table(struct document *doc, const char *title, const char *heading)
{
	document_section(doc, &(struct section){ .title = title });
	return document_table(doc, table_with(heading));
}

struct table *document_folded_table(struct document *doc, const char *title, const char *heading)
{
	document_section(
		doc, &(struct section){ .title = title, .detail = DETAIL_FULL, .is_folded = true });
	return document_table(doc, table_with(heading));
}
