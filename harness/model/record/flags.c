#include "model/record/flags.h"

static const char *const names[] = {
	[FLAG_OTHER] = "",
	[FLAG_CACHED] = "cached",
	[FLAG_UNSATURATED] = "unsaturated",
	[FLAG_LOOPED] = "looped",
	[FLAG_CALLER_POLICY] = "caller_policy",
	[FLAG_CALLER_LIMIT] = "caller_limit",
	[FLAG_UNSETTLED] = "unsettled",
	[FLAG_NO_PROMOTION] = "no_promotion",
	[FLAG_LEAKED] = "leaked",
	[FLAG_SHARED_CPUS] = "shared_cpus",
	[FLAG_BEHIND] = "behind",
	[FLAG_SAMPLING_THROTTLED] = "sampling_throttled",
	[FLAG_FEW_HUGE_PAGES] = "few_huge_pages",
	[FLAG_OTHER_MIGRATION] = "other_migration",
	[FLAG_OTHER_WRITES] = "other_writes",
	[FLAG_SMART_DISAGREES] = "smart_disagrees",
	[FLAG_SWAP_HALF_FULL] = "swap_half_full",
	[FLAG_BUSY] = "busy",
	[FLAG_OTHER_SWAP] = "other_swap",
	[FLAG_TIER_DRIFT] = "tier_drift",
	[FLAG_DRIVE_STALLED] = "drive_stalled",
	[FLAG_SPILLED] = "spilled",
	[FLAG_UNCOUNTED_DEMOTION] = "uncounted_demotion",
	[FLAG_WIDE_WATERMARKS] = "wide_watermarks",
	[FLAG_HUGE_PAGES_SPLIT] = "huge_pages_split",
	[FLAG_PAUSED] = "paused",
	[FLAG_STARVED] = "starved",
};

static enum flag_kind kind_named(const char *name)
{
	for (enum flag_kind kind = 0; kind < ARRAY_SIZE(names); kind++)
		if (text_equal(names[kind], name))
			return kind;
	return FLAG_OTHER;
}

void flags_raise_named(struct flags *flags, const char *name, const char *text)
{
	for_each(flag, flags->items, flags->count) {
		if (text_equal(flag->name, name)) {
			free(flag->text);
			flag->text = xstrdup(text);
			return;
		}
	}
	*APPEND(flags->items, flags->count) =
		(struct raised_flag){ kind_named(name), xstrdup(name), xstrdup(text) };
}

const char *flags_text(const struct flags *flags, enum flag_kind kind)
{
	for_each(flag, flags->items, flags->count)
		if (flag->kind == kind)
			return flag->text;
	return NULL;
}

void flags_raise(struct flags *flags, enum flag_kind kind, const char *text)
{
	flags_raise_named(flags, names[kind], text);
}

void flags_merge(struct flags *into, const struct flags *from)
{
	for_each(flag, from->items, from->count)
		flags_raise_named(into, flag->name, flag->text);
}

void flags_free(struct flags *flags)
{
	for_each(flag, flags->items, flags->count) {
		free(flag->name);
		free(flag->text);
	}
	free(flags->items);
	*flags = (struct flags){ 0 };
}

static void read_flags(const json_t *json, void *value)
{
	const char *name;
	json_t *text;

	json_object_foreach((json_t *)json, name, text)
		flags_raise_named(value, name, doc_text(text, ""));
}

static json_t *write_flags(const void *value)
{
	const struct flags *flags = value;
	json_t *json = json_object();

	for_each(flag, flags->items, flags->count)
		doc_set_text(json, flag->name, "%s", flag->text);
	return json;
}

static void free_flags(void *value)
{
	flags_free(value);
}

const struct schema flags_schema = { sizeof(struct flags), .read = read_flags, write_flags,
	                             free_flags };
