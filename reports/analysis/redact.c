/* Takes the host's name and every serial out of a summary, wherever they stand as words. */
#include <ctype.h>

#include "base/text.h"
#include "reports/analysis/summary.h"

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

static void add_serials(json_t *secrets, const json_t *list, const char *key)
{
	for (size_t i = 0; i < json_array_size(list); i++) {
		const char *serial = doc_text(json_array_get(list, i), key),
			   *digits = summary_serial_digits(serial);
		auto_free char *stand_in = xasprintf("redacted-%zu", json_object_size(secrets));

		add_secret(secrets, serial, stand_in);
		add_secret(secrets, digits, stand_in);
	}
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
		const char *digits = summary_serial_digits(c);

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
static void redact_value(json_t *secrets, json_t *value, const char *key)
{
	char word[64];
	json_t *member;
	size_t i;

	snprintf(word, sizeof(word), " %s ", key);
	if (json_is_string(value) && !strstr(keyword_keys, word))
		redact_text(secrets, value,
		            strstr(" hostname serial serials ", word) ? 1 : SECRET_CHARS_MIN);
	json_array_foreach(value, i, member)
		redact_value(secrets, member, key);
	json_object_foreach(value, key, member)
		redact_value(secrets, member, key);
}

static void redact_boot_options(json_t *platform)
{
	auto_words struct words options = { 0 };
	auto_free char *kept = NULL;

	words_split(&options, doc_text(platform, "kernel_cmdline"), ' ');
	for (size_t i = 0; i < options.count; i++) {
		bool is_private = strstr(options.items[i], "://");

		for (size_t p = 0; p < ARRAY_SIZE(private_options); p++)
			is_private |= text_after(options.items[i], private_options[p]) != NULL;
		text_append(&kept, " ", "%.*s%s",
		            is_private ? (int)strcspn(options.items[i], "=") : INT_MAX,
		            options.items[i], is_private ? "=redacted" : "");
	}
	doc_set_text(platform, "kernel_cmdline", "%s", kept ?: "");
}

json_t *summary_redacted(const json_t *summary)
{
	const char *host = doc_text(summary, "platform.hostname");
	auto_free char *short_host = xasprintf("%.*s", (int)strcspn(host, "."), host);
	auto_json json_t *secrets = json_object();
	json_t *copy = json_deep_copy(summary);

	add_serials(secrets, doc_get(summary, "platform.cxl_devices"), "serial");
	add_serials(secrets, doc_get(summary, "tiers.drives"), "serial");
	add_serials(secrets, doc_get(summary, "device.serials"), "");
	add_secret(secrets, host, "redacted-host");
	add_secret(secrets, short_host, "redacted-host");
	redact_boot_options(doc_get(copy, "platform"));
	redact_value(secrets, copy, "");
	doc_set_flag(copy, "redacted", true);
	return copy;
}
