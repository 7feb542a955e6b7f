#include "reports/analysis/run/redact.h"

#include <ctype.h>

/* A shorter one is replaced only in its own field, as elsewhere it could be any number. */
#define SECRET_CHARS_MIN 3

/* Their values are keywords, which a host may happen to be named after. */
static const char keyword_keys[] = " status verdict kind unit metric placement relative_to nodes ";
/* Boot options that name hosts or drives. */
static const char *const private_options[] = { "root=",       "resume=", "ip=", "nfsroot=",
	                                       "netroot=",    "BOOTIF=", "rd.", "ds=",
	                                       "netconsole=", "inst." };

/* `secrets` maps each to what stands for it. */
static void add_secret(json_t *secrets, const char *text, const char *stand_in)
{
	if (*text && !json_object_get(secrets, text))
		doc_set_text(secrets, text, "%s", stand_in);
}

static void add_serial(json_t *secrets, const char *serial)
{
	auto_free char *stand_in = xasprintf("redacted-%zu", json_object_size(secrets));

	add_secret(secrets, serial ?: "", stand_in);
	add_secret(secrets, serial_digits(serial ?: ""), stand_in);
}

static json_t *find_secrets(const struct run_facts *run)
{
	const char *host = run->platform.hostname ?: "";
	auto_free char *short_host = xasprintf("%.*s", (int)strcspn(host, "."), host);
	json_t *secrets = json_object();

	for_each(card, run->platform.cards, run->platform.card_count)
		add_serial(secrets, card->serial);
	for_each(drive, run->tiers.drives, run->tiers.drive_count)
		add_serial(secrets, drive->serial);
	for (size_t i = 0; run->device && i < run->device->serials.count; i++)
		add_serial(secrets, run->device->serials.items[i]);
	add_secret(secrets, host, "redacted-host");
	add_secret(secrets, short_host, "redacted-host");
	return secrets;
}

static size_t longest_at(json_t *secrets, const char *text, size_t least, const char **stand_in)
{
	size_t longest = 0;
	const char *secret;
	json_t *value;

	json_object_foreach(secrets, secret, value) {
		size_t length = strlen(secret);

		if (length >= least && length > longest && !strncasecmp(text, secret, length) &&
		    !isalnum((unsigned char)text[length])) {
			longest = length;
			*stand_in = json_string_value(value);
		}
	}
	return longest;
}

static void redact_text(json_t *secrets, json_t *string, size_t least)
{
	const char *text = json_string_value(string), *stand_in = "";
	auto_free char *clean = NULL;
	size_t size, length;
	FILE *out = must(open_memstream(&clean, &size));

	for (const char *c = text; *c; c += length ?: 1) {
		const char *digits = serial_digits(c);

		length = 0;
		/* "0x" starts a word even after a letter, as in SN0x1a2b. */
		if (c == text || !isalnum((unsigned char)c[-1]) || !strncasecmp(c, "0x", 2)) {
			length = longest_at(secrets, digits, least, &stand_in);
			length = length ? length + (size_t)(digits - c)
			                : longest_at(secrets, c, least, &stand_in);
		}
		if (length)
			fputs(stand_in, out);
		else
			fputc(*c, out);
	}
	fclose(out);
	json_string_set(string, clean);
}

/* NOLINTNEXTLINE(misc-no-recursion): jansson limits the depth of what it loads. */
static void redact_json(json_t *secrets, json_t *value, const char *key)
{
	char word[64];
	json_t *member;
	size_t i;

	snprintf(word, sizeof(word), " %s ", key);
	if (json_is_string(value) && !strstr(keyword_keys, word))
		redact_text(secrets, value,
		            strstr(" hostname serial serials ", word) ? 1 : SECRET_CHARS_MIN);
	json_array_foreach(value, i, member)
		redact_json(secrets, member, key);
	json_object_foreach(value, key, member)
		redact_json(secrets, member, key);
}

/* Follows the schema, so that no text that a summary can be written with is missed. */
/* NOLINTNEXTLINE(misc-no-recursion): it goes no deeper than the JSON that was read. */
static void redact_value(json_t *secrets, const struct schema *schema, void *value, const char *key)
{
	if (schema == &summary_metrics_schema) {
		struct summary_metrics *list = value;

		for_each(entry, list->items, list->count)
			redact_value(secrets, &summary_metric_schema, entry, key);
	} else if (schema->write && schema != &schema_number) {
		auto_json json_t *shared = schema_write(schema, value);
		auto_json json_t *json = json_deep_copy(shared);

		redact_json(secrets, json, key);
		schema_free(schema, value);
		schema_read(schema, json, value);
	}
	for (const struct field *field = schema->fields; field && field->key; field++) {
		const char *own_key =
			strrchr(field->key, '.') ? strrchr(field->key, '.') + 1 : field->key;
		size_t count;
		char *items = field_items(field, value, &count);

		for (size_t i = 0; i < count; i++)
			redact_value(secrets, field->schema, items + i * field->size,
			             *own_key ? own_key : key);
	}
}

static void redact_boot_options(struct platform *platform)
{
	auto_words struct words options = { 0 };
	auto_free char *kept = NULL;

	words_split(&options, platform->kernel_cmdline ?: "", ' ');
	for (size_t i = 0; i < options.count; i++) {
		bool is_private = strstr(options.items[i], "://");

		for (size_t p = 0; p < ARRAY_SIZE(private_options); p++)
			is_private |= text_after(options.items[i], private_options[p]) != NULL;
		text_append(&kept, " ", "%.*s%s",
		            is_private ? (int)strcspn(options.items[i], "=") : INT_MAX,
		            options.items[i], is_private ? "=redacted" : "");
	}
	text_set(&platform->kernel_cmdline, "%s", kept ?: "");
}

void summary_redact(struct summary *summary)
{
	auto_json json_t *secrets = find_secrets(&summary->run);

	redact_boot_options(&summary->run.platform);
	redact_value(secrets, &summary_schema, summary, "");
	summary->redacted = true;
}
