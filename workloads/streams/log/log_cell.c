#include "workloads/streams/log/log_cell.h"

#include <math.h>

#include "base/random.h"
#include "base/text.h"

#define DIGITS "0123456789"
#define HEX_LETTERS "abcdefABCDEF"
#define ALWAYS_SEPARATE "|^"
#define LOOSE_SEPARATORS ALWAYS_SEPARATE ",; "
/* Below one cell in this many, "12 34" is more likely a damaged id than a list. */
#define LOOSE_LISTS_ONE_IN 20

static size_t length_of(struct span text)
{
	return (size_t)(text.end - text.start);
}

static size_t count_leading(struct span text, const char *letters)
{
	return MIN(strspn(text.start, letters), length_of(text));
}

static bool is_missing(struct span text)
{
	static const char *const spellings[] = { "",    "NA",   "N/A",  "#N/A", "<NA>",
		                                 "NaN", "NULL", "None", "\\N" };

	for_each(spelling, spellings, ARRAY_SIZE(spellings))
		if (strlen(*spelling) == length_of(text) &&
		    !strncasecmp(text.start, *spelling, length_of(text)))
			return true;
	return false;
}

static bool has_brackets(struct span cell)
{
	return length_of(cell) >= 2 && strchr("[{", *cell.start) && strchr("]}", cell.end[-1]);
}

struct cell_ids cell_ids_of(struct span cell, struct cell_form form)
{
	if (has_brackets(cell))
		return (struct cell_ids){ { cell.start + 1, cell.end - 1 },
			                  form.is_text ? ALWAYS_SEPARATE "," : LOOSE_SEPARATORS };
	return (struct cell_ids){ cell, form.is_loose ? LOOSE_SEPARATORS : ALWAYS_SEPARATE };
}

bool cell_ids_next(struct cell_ids *ids, struct span *id)
{
	while (ids->rest.start < ids->rest.end) {
		*id = (struct span){ ids->rest.start, ids->rest.start };
		while (id->end < ids->rest.end && !strchr(ids->separators, *id->end))
			id->end++;
		ids->rest.start = id->end + (id->end < ids->rest.end);
		id->start += count_leading(*id, " '\"");
		while (id->end > id->start && strchr(" '\"", id->end[-1]))
			id->end--;
		if (!is_missing(*id))
			return true;
	}
	return false;
}

/* As 1,234,567, or as 12,0 with a decimal comma. Such a cell may be one number or several. */
static bool may_be_one_number(const char *cell)
{
	size_t first = strspn(cell, DIGITS);
	const char *at = cell + first;

	if (*at == ',' && !at[1 + strspn(at + 1, "0")])
		return true;
	while ((*at == ',' || *at == ' ') && strspn(at + 1, DIGITS) == 3)
		at += 4;
	return first <= 3 && !*at;
}

/* Whether it is meant as a number. It may still be no id, as 0.5 is not. */
static bool is_number(struct span id, bool *is_hex)
{
	char *parsed_to;
	bool has_prefix;

	id.start += *id.start == '-';
	has_prefix = length_of(id) > 2 && !strncasecmp(id.start, "0x", 2);
	id.start += has_prefix ? 2 : 0;
	if (count_leading(id, DIGITS HEX_LETTERS) == length_of(id)) {
		bool has_letters = has_prefix || count_leading(id, DIGITS) < length_of(id);

		*is_hex |= has_letters;
		return length_of(id) <= (has_letters ? 16 : 20);
	}
	(void)strtod(id.start, &parsed_to);
	return parsed_to == id.end;
}

static size_t count_ids(struct span cell, struct cell_form form)
{
	struct cell_ids ids = cell_ids_of(cell, form);
	size_t count = 0;

	for (struct span id; cell_ids_next(&ids, &id);)
		count++;
	return count;
}

void cell_tally_add(struct cell_tally *tally, const char *text)
{
	const struct span cell = { text, text + strlen(text) };
	struct cell_ids ids = cell_ids_of(cell, (struct cell_form){ .is_loose = true });
	size_t count = 0, plain_count = count_ids(cell, (struct cell_form){ .is_text = true });
	bool is_text = false, is_hex = false;

	if (!plain_count)
		return;
	for (struct span id; cell_ids_next(&ids, &id); count++)
		is_text |= !is_number(id, &is_hex);
	tally->filled++;
	tally->texts += is_text;
	tally->hex_numbers += is_hex && !is_text;
	tally->lists += plain_count > 1 || has_brackets(cell);
	tally->loose_lists += !is_text && count > plain_count && !may_be_one_number(text);
}

/* A few words among numbers are malformed lines, and are reported as such. */
struct cell_form cell_form_of(const struct cell_tally *tally)
{
	bool is_text = 2 * tally->texts > tally->filled;
	bool is_loose = !is_text && LOOSE_LISTS_ONE_IN * tally->loose_lists > tally->filled;

	return (struct cell_form){ is_text, tally->lists || is_loose, is_loose };
}

uint64_t cell_hash(struct span text)
{
	uint64_t hash = 0;

	for_each(byte, text.start, length_of(text))
		hash = random_at(hash, (unsigned char)*byte);
	return hash;
}

/* One that a spreadsheet has rounded, such as 1.23457E+11, has too few digits, and would merge ids.
 */
bool cell_read_whole_float(struct span text, uint64_t *number)
{
	size_t digits = count_leading(text, DIGITS ".") - 1;
	char *parsed_to;
	double value = strtod(text.start, &parsed_to);

	/* 5.000 is five thousand in much of the world. */
	if (length_of(text) > 4 && text.end[-4] == '.')
		return false;
	if (parsed_to != text.end || !memchr(text.start, '.', length_of(text)) ||
	    value != floor(value) || !(value >= 0 && value < fmin(0x1p53, pow(10, (double)digits))))
		return false;
	*number = (uint64_t)value;
	return true;
}
