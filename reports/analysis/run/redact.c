#include "reports/analysis/run/redact.h"

#include <ctype.h>
#include <fnmatch.h>
#include <zlib.h>

/* A shorter one is replaced only in its own field, as elsewhere it could be any number. */
#define SECRET_CHARS_MIN 3

/* Their values are keywords, which a host may happen to be named after. */
static const char keyword_keys[] = " status verdict kind unit metric placement relative_to nodes ";
/*
 * The boot options and the environment variables that bear on memory or speed, as patterns. Any
 * other may name a host, a drive or a person, or be a password.
 */
static const char public_options[] =
	"ro rw quiet splash nosmt nokaslr nopti nohz* rcu_nocbs isolcpus mitigations pti "
	"spectre* psi numa* mem memmap movable* kernelcore memhp_* memory_hotplug.* "
	"*hugepage* hugetlb* thp_* zswap.* cgroup_* efi *iommu* pci pcie_* *_pstate idle "
	"*.max_cstate cpuidle.* preempt tsc clocksource init_on_* page_alloc.* nvme_core.* mce "
	"ras damon_* cxl_* dax* tierbench.lab";
static const char public_variables[] =
	"OMP_* GOMP_* KMP_* *_NUM_THREADS MALLOC_* CUDA_VISIBLE_DEVICES";
/* A value this long is also looked for by itself, as a program may have printed it. */
#define VALUE_CHARS_MIN 8

static bool is_public(const char *patterns, const char *assignment)
{
	auto_free char *name = xasprintf("%.*s", (int)strcspn(assignment, "="), assignment);
	auto_words struct words list = { 0 };

	words_split(&list, patterns, ' ');
	for_each(pattern, list.items, list.count)
		if (fnmatch(*pattern, name, 0) == 0)
			return true;
	return false;
}

/* NAME=redacted, or just that word where there is no name. The caller frees it. */
static char *without_value(const char *assignment)
{
	const char *sign = strchr(assignment, '=');

	return xasprintf("%.*sredacted", sign ? (int)(sign + 1 - assignment) : 0, assignment);
}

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

/* A comparison has to know which runs shared a boot, so each has a stand-in of its own. */
static void add_boot(json_t *secrets, const char *id)
{
	auto_free char *stand_in =
		xasprintf("redacted-boot-%08lx", crc32_z(0, (const Bytef *)id, strlen(id)));

	add_secret(secrets, id, stand_in);
}

static void add_variables(json_t *secrets, const json_t *assignments)
{
	const json_t *each;
	size_t i;

	json_array_foreach(assignments, i, each) {
		const char *assignment = json_string_value(each) ?: "",
			   *sign = strchr(assignment, '=');
		auto_free char *stand_in = without_value(assignment);

		if (!sign || is_public(public_variables, assignment))
			continue;
		add_secret(secrets, assignment, stand_in);
		if (strlen(sign + 1) >= VALUE_CHARS_MIN)
			add_secret(secrets, sign + 1, "redacted");
	}
}

static json_t *find_secrets(const struct summary *summary)
{
	const struct run_facts *run = &summary->run;
	const char *host = run->platform.hostname ?: "";
	auto_free char *short_host = xasprintf("%.*s", (int)strcspn(host, "."), host);
	json_t *secrets = json_object();

	for_each(card, run->platform.cards, run->platform.card_count)
		add_serial(secrets, card->serial);
	for_each(drive, run->tiers.drives, run->tiers.drive_count)
		add_serial(secrets, drive->serial);
	for (size_t i = 0; run->device && i < run->device->serials.count; i++)
		add_serial(secrets, run->device->serials.items[i]);
	add_boot(secrets, run->platform.boot_id ?: "");
	for_each(resumption, run->resumed, run->resumed_count)
		add_boot(secrets, resumption->boot_id ?: "");
	for_each(cell, summary->cells, summary->cell_count)
		add_variables(secrets, doc_get(cell->facts.spec.whole, "data.environment"));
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
	for_each(option, options.items, options.count) {
		auto_free char *hidden = without_value(*option);

		if (**option)
			text_append(&kept, " ", "%s",
			            is_public(public_options, *option) ? *option : hidden);
	}
	text_set(&platform->kernel_cmdline, "%s", kept ?: "");
}

void summary_redact(struct summary *summary)
{
	auto_json json_t *secrets = find_secrets(summary);

	redact_boot_options(&summary->run.platform);
	redact_value(secrets, &summary_schema, summary, "");
	summary->redacted = true;
}
