/* Everything but the results in which two sides differ. */
#include "reports/analysis/compare/compare.h"

/* What a node or tier has moves by this much from boot to boot. */
#define SIZE_TOLERANCE 0.02

/* `facts` maps each name to a list for each side, of every value that its runs have. */
PRINTF(5)
static void note(json_t *facts, int side, const char *prefix, const char *name, const char *format,
                 ...)
{
	auto_free char *key = xasprintf("%s%s", prefix, name);
	auto_free char *text = NULL;
	va_list args;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	if (*text)
		doc_append_text(
			doc_array(doc_object(facts, key), side == BEFORE ? "before" : "after"),
			"%s", text);
}

static void note_value(json_t *facts, int side, const char *prefix, const char *name,
                       const json_t *value)
{
	auto_free char *text =
		json_is_null(value) ? NULL
				    : json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));

	note(facts, side, prefix, name, "%s", json_is_string(value) ? json_string_value(value) : text ?: "");
}

static void note_members(json_t *facts, int side, const char *prefix, json_t *object)
{
	const char *key;
	json_t *value;

	json_object_foreach(object, key, value)
		note_value(facts, side, prefix, key, value);
}

/* The size that was seen first stands for all that are near it. */
static void note_size(json_t *facts, json_t *sizes, int side, const char *prefix, const char *name,
                      double bytes)
{
	auto_free char *key = xasprintf("%s%s", prefix, name);
	double first = doc_number(json_object_get(sizes, key), "");

	if (isnan(first))
		doc_set_number(sizes, key, bytes);
	if (bytes > 0)
		note(facts, side, prefix, name, "%s",
		     units_bytes(fabs(bytes - first) <= SIZE_TOLERANCE * first ? first : bytes)
		             .text);
}

static void note_hardware(json_t *facts, json_t *sizes, int side, const json_t *run)
{
	static const char *const node_facts[] = { "kind", "tier", "has_cpus", "firmware_latency_ns",
		                                  "firmware_bandwidth_bytes_per_s" };
	json_t *item;
	size_t i;

	json_array_foreach(doc_get(run, "platform.nodes"), i, item) {
		auto_free char *prefix = xasprintf("node %.0f: ", doc_number(item, "id"));

		note_size(facts, sizes, side, prefix, "size", doc_number(item, "bytes"));
		for (size_t f = 0; f < ARRAY_SIZE(node_facts); f++)
			note_value(facts, side, prefix, node_facts[f],
			           doc_get(item, node_facts[f]));
	}
	json_array_foreach(doc_get(run, "platform.cxl_devices"), i, item)
		note(facts, side, "card at ", doc_text(item, "pci_address"),
		     "serial %s, firmware %s, %s, %g GT/s x%g", doc_text(item, "serial"),
		     doc_text(item, "firmware"), units_bytes(doc_number(item, "ram_bytes")).text,
		     doc_number(item, "negotiated_link.gt_per_s"),
		     doc_number(item, "negotiated_link.lanes"));
	json_array_foreach(doc_get(run, "tiers.drives"), i, item)
		note(facts, side, "", "drive", "%s, serial %s, firmware %s",
		     doc_text(item, "model"), doc_text(item, "serial"), doc_text(item, "firmware"));
}

static void note_run(json_t *facts, json_t *sizes, const struct compare_request *request, int side,
                     const json_t *run)
{
	static const char *const paths[] = { "platform.kernel",         "platform.kernel_build",
		                             "platform.kernel_cmdline", "platform.hostname",
		                             "platform.emulated",       "platform.architecture",
		                             "platform.cpu_model",      "platform.cpus",
		                             "platform.page_bytes",     "tiers.fast_nodes",
		                             "tiers.slow_nodes",        "tiers.pool_nodes",
		                             "tiers.can_demote",        "tool_version" };
	static const char *const tiers[] = { "fast_bytes", "slow_bytes", "pool_bytes" };
	const char *section;
	json_t *item;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(paths); i++)
		note_value(facts, side, "", text_after(paths[i], "platform.") ?: paths[i],
		           doc_get(run, paths[i]));
	note_hardware(facts, sizes, side, run);
	note_members(facts, side, "knob ", doc_get(run, "platform.knobs"));
	json_array_foreach(doc_get(run, "cells"), i, item) {
		auto_free char *prefix =
			xasprintf("%s%sknob ", request->of_policies ? "" : doc_text(item, "policy"),
		                  request->of_policies ? "policy's " : "'s ");

		note_members(facts, side, prefix, doc_get(item, "knobs"));
		if (request->of_policies) {
			note_value(facts, side, "", "placement", doc_get(item, "placement"));
			note_members(facts, side, "", doc_get(item, "controllers"));
		}
		for (size_t t = 0; t < ARRAY_SIZE(tiers) && doc_flag(run, "tiers.fast_held"); t++)
			note_size(facts, sizes, side, "", tiers[t], doc_number(item, tiers[t]));
	}
	json_object_foreach(doc_get(run, "profile.settings"), section, item) {
		auto_free char *prefix = xasprintf("%s.", section);

		note_members(facts, side, prefix, item);
	}
}

static void set_joined(json_t *entry, const char *key, const json_t *texts)
{
	auto_free char *joined = NULL;

	for (size_t i = 0; i < json_array_size(texts); i++)
		text_append(&joined, "; ", "%s", doc_text(json_array_get(texts, i), ""));
	doc_set_optional(entry, key, joined);
}

void compare_add_differences(json_t *comparison, const struct compare_request *request)
{
	auto_json json_t *facts = json_object();
	auto_json json_t *sizes = json_object();
	const char *name;
	json_t *item;
	size_t i;

	doc_array(comparison, "differences");
	for (int side = 0; side < SIDES; side++)
		json_array_foreach(request->runs[side], i, item)
			note_run(facts, sizes, request, side, item);
	json_object_foreach(facts, name, item) {
		json_t *entry;

		if (json_equal(doc_get(item, "before"), doc_get(item, "after")))
			continue;
		entry = doc_append_object(comparison, "differences");
		doc_set_text(entry, "what", "%s", name);
		set_joined(entry, "before", doc_get(item, "before"));
		set_joined(entry, "after", doc_get(item, "after"));
	}
}
