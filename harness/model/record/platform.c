#include "model/record/platform.h"

static void read_node_kind(const json_t *json, void *value)
{
	for (enum node_kind kind = NODE_UNKNOWN; kind <= NODE_NVM; kind++)
		if (text_equal(node_kind_name(kind), doc_text(json, "")))
			*(enum node_kind *)value = kind;
}

static json_t *write_node_kind(const void *value)
{
	return json_string(node_kind_name(*(const enum node_kind *)value));
}

const struct schema node_kind_schema = { sizeof(enum node_kind), .read = read_node_kind,
	                                 write_node_kind };

/* clang-format off */
#define SCHEMA_OWNER struct platform_node
static const struct schema node_schema = SCHEMA(
	FIELD(id), FIELD_OF("kind", kind, node_kind_schema), FIELD(tier), FIELD(socket),
	FIELD_OF("has_cpus", has_cpus, answer_schema), FIELD(bytes), FIELD(evidence, .optional = true),
	FIELD(firmware_latency_ns), FIELD(firmware_bandwidth_bytes_per_s));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct link
static const struct schema link_schema = SCHEMA(FIELD(gt_per_s), FIELD(lanes));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct platform_card
const struct schema platform_card_schema = SCHEMA(
	FIELD(name), FIELD(pci_address), FIELD(serial), FIELD(firmware),
	FIELD(ram_bytes), FIELD(pmem_bytes),
	FIELD_OF("negotiated_link", negotiated_link, link_schema),
	FIELD_OF("capable_link", capable_link, link_schema),
	FIELD_OF("slot_link", slot_link, link_schema),
	FIELD_OF("nodes", nodes, node_ids_schema));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct platform
const struct schema platform_schema = SCHEMA(
	FIELD(hostname), FIELD(kernel), FIELD(kernel_build), FIELD(kernel_cmdline), FIELD(boot_id),
	FIELD(architecture), FIELD(emulated), FIELD(cpu_model), FIELD(cpus), FIELD(page_bytes),
	FIELD(memory_block_bytes, .optional = true),
	FIELD_LIST("nodes", nodes, node_count, node_schema),
	FIELD_LIST("cxl_devices", cards, card_count, platform_card_schema, WHEN(lists_cards)),
	FIELD(knobs));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct tier_drive
static const struct schema drive_schema = SCHEMA(
	FIELD(name), FIELD(model), FIELD(serial), FIELD(firmware));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct run_tiers
const struct schema run_tiers_schema = SCHEMA(
	FIELD_OF("fast_nodes", nodes[TIER_FAST], node_ids_schema), FIELD_AS("fast_held", held[TIER_FAST]),
	FIELD_OF("slow_nodes", nodes[TIER_SLOW], node_ids_schema), FIELD_AS("slow_held", held[TIER_SLOW]),
	FIELD_OF("pool_nodes", nodes[TIER_POOL], node_ids_schema), FIELD_AS("pool_held", held[TIER_POOL]),
	FIELD_OF("accelerator_nodes", accelerator_nodes, node_ids_schema, WHEN(has_accelerator)),
	FIELD(accelerator_is_stand_in, WHEN(has_accelerator)),
	FIELD_OF("closed_nodes", closed_nodes, node_ids_schema),
	FIELD(watermark_scale_factor, .optional = true), FIELD(named_by_user), FIELD(can_demote),
	FIELD(ssd), FIELD(swap_bytes), FIELD(ssd_endurance_bytes),
	FIELD_LIST("drives", drives, drive_count, drive_schema));
#undef SCHEMA_OWNER
/* clang-format on */

const struct platform_node *platform_node(const struct platform *platform, int id)
{
	for_each(node, platform->nodes, platform->node_count)
		if (node->id == id)
			return node;
	return NULL;
}

const struct platform_card *platform_card(const struct platform *platform, const char *name)
{
	for_each(card, platform->cards, platform->card_count)
		if (card->name && name && text_equal(card->name, name))
			return card;
	return NULL;
}
