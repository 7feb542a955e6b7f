#include "reports/document/document.h"

const char *document_keep(struct document *doc, const char *format, ...)
{
	char **text = APPEND(doc->kept, doc->kept_count);

	*text = FORMATTED(format);
	return *text;
}

static const char *copy_of(struct document *doc, const char *text)
{
	return text ? document_keep(doc, "%s", text) : NULL;
}

static struct block *add_block(struct document *doc, enum block_kind kind)
{
	struct block *block = APPEND(doc->blocks, doc->block_count);

	block->kind = kind;
	block->detail = kind == BLOCK_CHART ? DETAIL_FULL : doc->detail;
	return block;
}

void document_section(struct document *doc, const struct section *section)
{
	struct section *copy;

	doc->detail = section->detail;
	copy = &add_block(doc, BLOCK_SECTION)->section;
	*copy = *section;
	copy->id = copy_of(doc, section->id);
	copy->title = copy_of(doc, section->title);
	copy->introduction = copy_of(doc, section->introduction);
}

void document_text(struct document *doc, enum text_style style, const char *format, ...)
{
	struct block *block = add_block(doc, BLOCK_TEXT);

	block->text = *APPEND(doc->kept, doc->kept_count) = FORMATTED(format);
	block->style = style;
}

void document_list(struct document *doc, enum text_style style, const struct words *items)
{
	for_each(item, items->items, items->count)
		document_text(doc, style, "%s", *item);
}

struct table *document_table(struct document *doc, struct table table)
{
	struct table *place = xcalloc(1, sizeof(*place));

	*place = table;
	add_block(doc, BLOCK_TABLE)->table = place;
	return place;
}

void document_chart(struct document *doc, const struct chart *chart)
{
	struct chart *copy;

	if (isnan(chart_peak(chart)))
		return;
	copy = xcalloc(1, sizeof(*copy));
	*copy = *chart;
	copy->title = copy_of(doc, chart->title);
	copy->x_title = copy_of(doc, chart->x_title);
	copy->y_title = copy_of(doc, chart->y_title);
	copy->note = copy_of(doc, chart->note);
	for_each(series, copy->series, copy->series_count)
		series->name = copy_of(doc, series->name);
	add_block(doc, BLOCK_CHART)->chart = copy;
}

void document_case(struct document *doc, const char *group, const char *name,
                   enum case_outcome outcome, const char *message)
{
	*APPEND(doc->cases, doc->case_count) =
		(struct test_case){ copy_of(doc, group), copy_of(doc, name),
		                    copy_of(doc, message ?: ""), outcome };
}

void document_free(struct document *doc)
{
	for_each(block, doc->blocks, doc->block_count) {
		if (block->kind == BLOCK_TABLE) {
			table_free(block->table);
			free(block->table);
		} else if (block->kind == BLOCK_CHART) {
			free(block->chart);
		}
	}
	for_each(text, doc->kept, doc->kept_count)
		free(*text);
	free(doc->kept);
	free(doc->blocks);
	free(doc->cases);
	free(doc->links);
}

static bool is_shown(const struct block *block, enum length length)
{
	if (block->kind == BLOCK_TABLE && table_rows(block->table) < 2)
		return false;
	if (length == LENGTH_SHORT)
		return block->detail == DETAIL_ANSWER;
	return length == LENGTH_FULL || block->detail != DETAIL_FULL;
}

/* A section is added with the first block of its content, so that an empty one never is. */
static void select_blocks(const struct document *doc, enum length length, bool of_remarks,
                          struct block *chosen, size_t *count)
{
	const struct block *opening = NULL;

	for_each(block, doc->blocks, doc->block_count) {
		bool is_chosen =
			is_shown(block, length) &&
			(length == LENGTH_BRIEF && block->detail == DETAIL_REMARK) == of_remarks;

		if (block->kind == BLOCK_SECTION) {
			opening = is_chosen ? block : NULL;
		} else if (is_chosen) {
			if (opening)
				chosen[(*count)++] = *opening;
			opening = NULL;
			chosen[(*count)++] = *block;
		}
	}
}

struct block *document_select(const struct document *doc, enum length length, size_t *count)
{
	struct block *chosen = xcalloc(doc->block_count, sizeof(*chosen));

	*count = 0;
	select_blocks(doc, length, false, chosen, count);
	select_blocks(doc, length, true, chosen, count);
	return chosen;
}
