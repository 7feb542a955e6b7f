/* All that it takes to judge or repeat the run: machine, workload, knobs and command. */
#include <inttypes.h>

#include "reports/pages/run/section.h"

/* Among this many knobs or more, those of huge pages are left out. */
#define KNOBS_LISTED_MAX 8

static struct table *start_facts(struct document *doc, const char *heading)
{
	struct table facts = table_with("What,Value");

	facts.style = TABLE_FACTS;
	facts.text_columns = facts.columns;
	document_text(doc, TEXT_HEADING, "%s", heading);
	return document_table(doc, facts);
}

#define ADD_FACT(facts, name, ...) (table_add(facts, "%s", name), table_add(facts, __VA_ARGS__))

static const char *role_of(const struct run_tiers *tiers, int node)
{
	static const char *const roles[TIER_COUNT] = { "fast tier", "slow tier", "pool" };

	for_each_tier(tier)
		if (node_ids_contain(&tiers->nodes[tier], node))
			return roles[tier];
	return node_ids_contain(&tiers->accelerator_nodes, node) ? "tier 0" : "not used by the run";
}

static void add_node(struct table *facts, const struct run_tiers *tiers,
                     const struct platform_node *node)
{
	auto_free char *text = xasprintf(
		"%s: %s, %s, kind %s", role_of(tiers, node->id), units_bytes(node->bytes).text,
		node->has_cpus == ANSWER_YES ? "with CPUs" : "no CPUs", node_kind_name(node->kind));

	if (!isnan(node->tier))
		text_append(&text, ", ", "kernel tier %.0f", node->tier);
	if (!isnan(node->firmware_latency_ns))
		text_append(&text, "; ", "the firmware advertises %s and %s/s",
		            units_duration(node->firmware_latency_ns).text,
		            units_bytes(node->firmware_bandwidth_bytes_per_s).text);
	table_add(facts, "Node %d", node->id);
	table_add(facts, "%s", text);
}

static void add_machine(struct table *facts, const struct platform *platform,
                        const struct run_tiers *tiers)
{
	ADD_FACT(facts, "Host", "%s%s", platform->hostname ?: "",
	         platform->emulated ? " (a QEMU guest)" : "");
	ADD_FACT(facts, "Kernel", "%s %s", platform->kernel ?: "", platform->kernel_build ?: "");
	ADD_FACT(facts, "Boot options", "%s", platform->kernel_cmdline ?: "");
	ADD_FACT(facts, "CPUs", "%.0f × %s (%s)", platform->cpus, platform->cpu_model ?: "",
	         platform->architecture ?: "");
	for_each(node, platform->nodes, platform->node_count)
		add_node(facts, tiers, node);
	if (tiers->named_by_user)
		ADD_FACT(facts, "Tiers",
		         "The profile named each tier's nodes, instead of leaving tierbench to "
		         "detect them.");
	for_each(card, platform->cards, platform->card_count)
		ADD_FACT(facts, "CXL device", "%s: serial %s, firmware %s", card->name ?: "",
		         or_unknown(card->serial), or_unknown(card->firmware));
	for_each(drive, tiers->drives, tiers->drive_count)
		ADD_FACT(facts, "Drive", "%s: %s, serial %s, firmware %s", drive->name ?: "",
		         drive->model ?: "", drive->serial ?: "", drive->firmware ?: "");
	if (tiers->swap_bytes)
		ADD_FACT(facts, "Swap file", "%s in %s",
		         units_bytes((double)tiers->swap_bytes).text, tiers->ssd ?: "");
}

/* Each of these three gives a text that the caller frees. */
static char *list_knobs(json_t *knobs)
{
	char *text = NULL;
	const char *name;
	json_t *value;

	json_object_foreach(knobs, name, value)
		if (!text_after(name, "transparent_hugepage_") ||
		    json_object_size(knobs) < KNOBS_LISTED_MAX)
			text_append(&text, ", ", "%s=%s", name,
			            json_string_value(value) ?: "absent");
	return text ?: xstrdup("none");
}

static char *describe_policy(const struct summary_cell *cell)
{
	const struct cell_facts *facts = &cell->facts;
	bool has_checksum = cell->checksum && *cell->checksum;
	auto_free char *knobs = list_knobs(facts->knobs);
	char *text = NULL;

	if (facts->description && *facts->description)
		text = xasprintf("%s.\n", facts->description);
	text_append(&text, "", "Kernel settings, as read back: %s. Placement: %s%s%s.\n", knobs,
	            placement_schema.names[facts->placement], facts->weights ? " " : "",
	            facts->weights ?: "");
	text_append(&text, "", "%s on %s fast + %s slow",
	            facts->spec.bytes ? units_bytes((double)facts->spec.bytes).text : "A program",
	            units_bytes((double)facts->bytes[TIER_FAST]).text,
	            units_bytes((double)facts->bytes[TIER_SLOW]).text);
	if (facts->bytes[TIER_POOL])
		text_append(&text, " + ", "%s pool",
		            units_bytes((double)facts->bytes[TIER_POOL]).text);
	if (facts->accelerator_bytes)
		text_append(&text, ", ", "behind %s of tier 0",
		            units_bytes((double)facts->accelerator_bytes).text);
	if (has_checksum)
		text_append(&text, "; ", "threads: %" PRIu64, facts->spec.threads);
	if (cell->input_method)
		text_append(&text, "; ", "input by %s", cell->input_method);
	if (cell->isa)
		text_append(&text, "; ", "%s vector code", cell->isa);
	if (has_checksum)
		text_append(&text, "; ", "checksum %s after %.0f steps", cell->checksum,
		            cell->checksum_steps);
	return text;
}

static char *describe_probe(const struct summary_cell *cell)
{
	const struct workload_spec *spec = &cell->facts.spec;
	char *text;

	if (!cell->trials)
		return xstrdup(trial_status_name(cell->status));
	if (spec->fio)
		text = xasprintf("fio on a file of %s, in blocks of %s, %" PRIu64 " at a time",
		                 units_bytes((double)spec->fio->file_bytes).text,
		                 units_bytes((double)spec->fio->block_bytes).text,
		                 spec->fio->queue);
	else
		text = xasprintf("A buffer of %s; huge pages: %s",
		                 units_bytes((double)spec->bytes).text,
		                 huge_pages_name(spec->huge_pages));
	text_append(&text, "; ", "threads: %" PRIu64, spec->threads);
	if (cell->isa)
		text_append(&text, "; ", "%s vector code", cell->isa);
	return text;
}

static void add_cells(struct table *facts, const struct summary *summary)
{
	auto_free char *found = list_knobs(summary->run.platform.knobs);

	for_each(cell, summary->cells, summary->cell_count) {
		auto_free char *text =
			cell->facts.is_probe ? describe_probe(cell) : describe_policy(cell);

		ADD_FACT(facts, name_of(cell), "%s.", text);
	}
	ADD_FACT(facts, "Settings before the run", "%s", found);
}

static void add_profile(struct document *doc, json_t *settings)
{
	auto_free char *ini = NULL;
	json_t *keys, *value;
	const char *section, *key;

	json_object_foreach(settings, section, keys) {
		text_append(&ini, "", "[%s]\n", section);
		json_object_foreach(keys, key, value)
			text_append(&ini, "", "%s = %s\n", key, json_string_value(value) ?: "");
	}
	document_text(doc, TEXT_HEADING, "Profile");
	document_text(doc, TEXT_CODE, "%s", ini ?: "");
}

void setup_section(struct document *doc, const struct run_view *run)
{
	const struct run_facts *facts = &run->summary->run;

	document_section(doc, &(struct section){ "setup", "Set-up", .detail = DETAIL_FULL });
	if (facts->profile.description && *facts->profile.description)
		document_text(doc, TEXT_PARAGRAPH, "%s.", facts->profile.description);
	add_machine(start_facts(doc, "Machine"), &facts->platform, &facts->tiers);
	add_cells(start_facts(doc, run->policies.cell_count ? "Policies and kernel settings"
	                                                    : "Probes and kernel settings"),
	          run->summary);
	document_text(doc, TEXT_HEADING, "Command");
	document_text(doc, TEXT_CODE, "%s", facts->command ?: "");
	add_profile(doc, facts->profile.settings);
}
