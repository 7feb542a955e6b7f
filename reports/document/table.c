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

static void entry_free(struct table_entry *entry)
{
	free(entry->text);
	free(entry->link);
	free(entry->also.link);
	free(entry->tip);
	words_free(&entry->marks);
}

static bool entry_is_silent(const struct table_entry *entry)
{
	return !*entry->text || text_equal(entry->text, "-") || text_equal(entry->text, "n/a");
}

static bool column_is_silent(const struct table *table, size_t column)
{
	for (size_t row = 1; row < table_rows(table); row++)
		if (!entry_is_silent(table_at(table, row, column)))
			return false;
	return true;
}

void table_drop_silent_columns(struct table *table)
{
	for (size_t column = table->columns; column-- > 1;) {
		size_t kept = 0;

		if (!column_is_silent(table, column))
			continue;
		for (size_t i = 0; i < table->count; i++) {
			if (i % table->columns == column)
				entry_free(&table->entries[i]);
			else
				table->entries[kept++] = table->entries[i];
		}
		table->count = kept;
		table->columns--;
		table->text_columns -= column < table->text_columns;
	}
}

void table_free(struct table *table)
{
	for_each(entry, table->entries, table->count)
		entry_free(entry);
	free(table->entries);
	free(table->caption);
}
