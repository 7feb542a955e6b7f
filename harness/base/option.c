#include "base/option.h"

#include "base/units.h"

#define SHARE_MAX 1000.0

#define CHOICES_SHOWN 10

int fail_unknown(struct error *err, const char *kind, const char *name, const struct words *known)
{
	const char *nearest = words_nearest(known, name);
	auto_free char *choices = words_join_first(known, ", ", CHOICES_SHOWN);

	(void)fail_input(err, "unknown %s '%.60s'", kind, name);
	if (nearest)
		return with_remedy(err, "did you mean '%s'?", nearest);
	return known->count ? with_remedy(err, "the choices are %s", choices) : error_code(err);
}

static bool is_size(const struct option_row *row)
{
	return row->type == OPTION_BYTES || row->type == OPTION_BYTE_RATE ||
	       row->type == OPTION_AMOUNT;
}

static struct label bound_label(const struct option_row *row, double bound)
{
	struct label label;

	if (is_size(row))
		return units_bytes(bound);
	if (row->type == OPTION_DURATION)
		return units_duration(bound);
	snprintf(label.text, sizeof(label.text), "%.15g", bound);
	return label;
}

static int check_bounds(const struct option_row *row, const char *text, double value,
                        struct error *err)
{
	if (value >= row->min && (row->max == 0 || value <= row->max))
		return 0;
	(void)fail_input(err, "'%.60s' is out of range", text);
	if (row->max == 0)
		return with_remedy(err, "use at least %s", bound_label(row, row->min).text);
	return with_remedy(err, "use %s to %s", bound_label(row, row->min).text,
	                   bound_label(row, row->max).text);
}

static int parse_integer(const struct option_row *row, const char *text, uint64_t *value,
                         struct error *err)
{
	if (row->allows_auto && text_equal_nocase(text, "auto")) {
		*value = OPTION_AUTO;
		return 0;
	}
	if (row->type == OPTION_DURATION)
		TRY(units_parse_duration(text, value, err));
	else if (row->type == OPTION_BYTE_RATE)
		TRY(units_parse_byte_rate(text, value, err));
	else if (is_size(row))
		TRY(units_parse_bytes(text, value, err));
	else
		TRY(units_parse_count(text, value, err));
	return check_bounds(row, text, (double)*value, err);
}

static int parse_real(const struct option_row *row, const char *text, double *value,
                      struct error *err)
{
	TRY(units_parse_real(text, value, err));
	return check_bounds(row, text, *value, err);
}

static int parse_amount(const struct option_row *row, const char *text, struct amount *amount,
                        struct error *err)
{
	*amount = (struct amount){ .given = true };
	if (!strchr(text, '%'))
		return parse_integer(row, text, &amount->bytes, err);
	TRY(units_parse_real(text, &amount->share, err));
	if (amount->share > SHARE_MAX || (amount->share == 0 && row->min > 0)) {
		(void)fail_input(err, "'%.60s' is out of range", text);
		return with_remedy(err, "use more than 0%% and at most %.0f%%", 100 * SHARE_MAX);
	}
	return 0;
}

static int parse_choice(const struct option_row *row, const char *text, int *choice,
                        struct error *err)
{
	static const char *const synonyms[][2] = {
		{ "true", "yes" }, { "on", "yes" }, { "1", "yes" }, { "y", "yes" },
		{ "false", "no" }, { "off", "no" }, { "0", "no" },  { "n", "no" },
	};
	auto_words struct words choices = { 0 };
	const char *meant = text;

	for (size_t i = 0; i < ARRAY_SIZE(synonyms); i++)
		if (text_equal_nocase(text, synonyms[i][0]))
			meant = synonyms[i][1];
	words_split(&choices, row->choices, ',');
	for (size_t i = 0; i < choices.count; i++) {
		if (text_equal_nocase(meant, choices.items[i])) {
			*choice = (int)i;
			return 0;
		}
	}
	(void)fail_input(err, "'%.60s' is not a valid choice", text);
	return with_remedy(err, "use one of %s", row->choices);
}

static int parse_words(const char *text, struct words *words, struct error *err)
{
	words_split(words, text, ',');
	if (words_contain(words, "")) {
		(void)fail_input(err, "the list has an empty item");
		return with_remedy(err, "remove the extra comma");
	}
	return 0;
}

static int parse_numbers(const struct option_row *row, const char *text, struct numbers *numbers,
                         struct error *err)
{
	auto_words struct words words = { 0 };
	size_t length = strlen(text);
	/* As pasted from JSON. */
	auto_free char *list = text[0] == '[' && text[length - 1] == ']'
	                               ? must(strndup(text + 1, length - 2))
	                               : xstrdup(text);

	TRY(parse_words(list, &words, err));
	for (size_t i = 0; i < words.count; i++) {
		double *number = APPEND(numbers->items, numbers->count);
		uint64_t count;

		if (row->type == OPTION_REALS) {
			TRY(parse_real(row, words.items[i], number, err));
		} else {
			TRY(parse_integer(row, words.items[i], &count, err));
			*number = (double)count;
		}
	}
	return 0;
}

int option_parse(const struct option_row *row, const char *text, void *values, struct error *err)
{
	void *field = (char *)values + row->offset;

	if (!*text) {
		(void)fail_input(err, "the value is missing");
		return with_remedy(err, "give the key a value, or remove the key");
	}
	switch (row->type) {
	case OPTION_COUNT:
	case OPTION_BYTES:
	case OPTION_BYTE_RATE:
	case OPTION_DURATION:
		return parse_integer(row, text, field, err);
	case OPTION_REAL:
		return parse_real(row, text, field, err);
	case OPTION_AMOUNT:
		return parse_amount(row, text, field, err);
	case OPTION_CHOICE:
		return parse_choice(row, text, field, err);
	case OPTION_TEXT:
		*(char **)field = xstrdup(text);
		return 0;
	case OPTION_WORDS:
		return parse_words(text, field, err);
	case OPTION_COUNTS:
	case OPTION_REALS:
		return parse_numbers(row, text, field, err);
	}
	return 0;
}

static int check_keys(const struct option_row *table, const struct settings *settings,
                      const char *section, struct error *err)
{
	auto_free char *kind = xasprintf("[%s] key", section);
	auto_words struct words known = { 0 };

	for (const struct option_row *row = table; row->name; row++)
		words_add(&known, "%s", row->name);
	for (size_t i = 0; i < settings->count; i++) {
		const struct setting *setting = &settings->items[i];

		if (*setting->key && !words_contain(&known, setting->key)) {
			fail_unknown(err, kind, setting->key, &known);
			return with_place(err, setting->place);
		}
	}
	return 0;
}

static int parse_row(const struct option_row *row, const struct settings *settings, void *values,
                     struct error *err)
{
	const struct setting *own = settings_find(settings, "", row->name);
	const struct setting *rival = row->rival ? settings_find(settings, "", row->rival) : NULL;
	auto_free char *what = NULL;

	if (own && rival && own->layer == rival->layer) {
		(void)fail_input(err, "%s and %s are both given", row->name, row->rival);
		(void)with_remedy(err, "remove one of them");
		return with_place(err, own->place);
	}
	if (rival && (!own || own->layer < rival->layer))
		return 0;
	if (!own)
		return row->fallback ? option_parse(row, row->fallback, values, err) : 0;
	if (option_parse(row, own->value, values, err) == 0)
		return 0;
	what = xstrdup(err->what);
	snprintf(err->what, sizeof(err->what), "%s: %.900s", row->name, what);
	return with_place(err, own->place);
}

int options_parse(const struct option_row *table, const struct settings *settings,
                  const char *section, void *values, struct error *err)
{
	TRY(check_keys(table, settings, section, err));
	for (const struct option_row *row = table; row->name; row++)
		TRY(parse_row(row, settings, values, err));
	return 0;
}

void options_free(const struct option_row *table, void *values)
{
	for (const struct option_row *row = table; row->name; row++) {
		void *field = (char *)values + row->offset;

		if (row->type == OPTION_TEXT)
			free(*(char **)field);
		else if (row->type == OPTION_WORDS)
			words_free(field);
		else if (row->type == OPTION_COUNTS || row->type == OPTION_REALS)
			free(((struct numbers *)field)->items);
	}
}

char *option_syntax(const struct option_row *row)
{
	static const char *const names[] = {
		[OPTION_COUNT] = "count",       [OPTION_BYTES] = "size",
		[OPTION_DURATION] = "duration", [OPTION_REAL] = "number",
		[OPTION_AMOUNT] = "size or %",  [OPTION_TEXT] = "text",
		[OPTION_WORDS] = "names",       [OPTION_COUNTS] = "counts",
		[OPTION_REALS] = "numbers",     [OPTION_BYTE_RATE] = "size per second",
	};

	if (row->type == OPTION_CHOICE)
		return xstrdup(row->choices);
	return xasprintf("%s%s", names[row->type], row->allows_auto ? " or auto" : "");
}
