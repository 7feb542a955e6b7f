#include "reports/document/table.h"

struct table table_with(const char *heading)
{
	struct table table = { .text_columns = 1 };
	auto_words struct words names = { 0 };

	words_split(&names, heading, ',');
	for_each(name, names.items, names.count)
		table_add_column(&table, "%s", *name);
	return table;
}

struct table_entry *table_add_column(struct table *table, const char *format, ...)
{
	struct table_entry *entry = APPEND(table->entries, table->count);

	entry->text = FORMATTED(format);
	table->columns++;
	return entry;
}

struct table_entry *table_add(struct table *table, const char *format, ...)
{
	struct table_entry *entry = APPEND(table->entries, table->count);

	entry->text = FORMATTED(format);
	return entry;
}

void table_free(struct table *table)
{
	for_each(entry, table->entries, table->count) {
		free(entry->text);
		free(entry->link);
		free(entry->tip);
	}
	free(table->entries);
	free(table->caption);
}
