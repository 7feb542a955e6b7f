#include "reports/pages/compare/differences.h"

#include "reports/analysis/compare/sides.h"

/* What a node or tier has moves by this much from boot to boot. */
#define SIZE_TOLERANCE 0.02

struct fact {
	char *name;
	struct words values[SIDES]; /* each that any run of the side has */
	double first_size;          /* if it is a size */
};

struct facts {
	struct fact *items;
	size_t count;
	enum side side; /* that is being noted */
};

/* These are noted by their keys, as JSON writes them. */
/* clang-format off */
#define SCHEMA_OWNER struct platform
static const struct schema platform_facts = SCHEMA(
	FIELD(kernel), FIELD(kernel_build), FIELD(kernel_cmdline), FIELD(hostname), FIELD(emulated),
	FIELD(architecture), FIELD(cpu_model), FIELD(cpus), FIELD(page_bytes));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct run_tiers
static const struct schema tier_facts = SCHEMA(
	FIELD_OF("fast_nodes", nodes[TIER_FAST], node_ids_schema),
	FIELD_OF("slow_nodes", nodes[TIER_SLOW], node_ids_schema),
	FIELD_OF("pool_nodes", nodes[TIER_POOL], node_ids_schema), FIELD(can_demote));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct platform_node
static const struct schema node_facts = SCHEMA(
	FIELD_OF("kind", kind, node_kind_schema), FIELD(tier), FIELD_OF("has_cpus", has_cpus, answer_schema),
	FIELD(firmware_latency_ns), FIELD(firmware_bandwidth_bytes_per_s));
#undef SCHEMA_OWNER
/* clang-format on */

static struct fact *fact_named(struct facts *facts, const char *prefix, const char *name)
{
	auto_free char *whole = xasprintf("%s%s", prefix, name);

	for_each(fact, facts->items, facts->count)
		if (text_equal(fact->name, whole))
			return fact;
	APPEND(facts->items, facts->count)->name = TAKE(whole);
	return &facts->items[facts->count - 1];
}

static void note(struct facts *facts, const char *prefix, const char *name, const char *value)
{
	if (value && *value)
		words_add_once(&fact_named(facts, prefix, name)->values[facts->side], "%s", value);
}

static void note_members(struct facts *facts, const char *prefix, json_t *object)
{
	const char *key;
	json_t *value;

	json_object_foreach(object, key, value) {
		auto_free char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));

		if (!json_is_null(value))
			note(facts, prefix, key, json_string_value(value) ?: text);
	}
}

static void note_fields(struct facts *facts, const char *prefix, const struct schema *schema,
                        const void *value)
{
	auto_json json_t *object = schema_write(schema, value);

	note_members(facts, prefix, object);
}

/* The size that was seen first stands for all that are near it. */
static void note_size(struct facts *facts, const char *prefix, const char *name, double bytes)
{
	struct fact *fact;

	if (!(bytes > 0))
		return;
	fact = fact_named(facts, prefix, name);
	if (fact->first_size == 0)
		fact->first_size = bytes;
	if (fabs(bytes - fact->first_size) <= SIZE_TOLERANCE * fact->first_size)
		bytes = fact->first_size;
	note(facts, prefix, name, units_bytes(bytes).text);
}

static void note_hardware(struct facts *facts, const struct run_facts *run)
{
	for_each(node, run->platform.nodes, run->platform.node_count) {
		auto_free char *prefix = xasprintf("node %d: ", node->id);

		note_size(facts, prefix, "size", node->bytes);
		note_fields(facts, prefix, &node_facts, node);
	}
	for_each(card, run->platform.cards, run->platform.card_count) {
		auto_free char *text =
			xasprintf("serial %s, firmware %s, %s, %g GT/s x%g", card->serial ?: "",
		                  card->firmware ?: "", units_bytes(card->ram_bytes).text,
		                  card->negotiated_link.gt_per_s, card->negotiated_link.lanes);

		note(facts, "card at ", card->pci_address ?: "", text);
	}
	for_each(drive, run->tiers.drives, run->tiers.drive_count) {
		auto_free char *text = xasprintf("%s, serial %s, firmware %s", drive->model ?: "",
		                                 drive->serial ?: "", drive->firmware ?: "");

		note(facts, "", "drive", text);
	}
}

static void note_cell(struct facts *facts, const struct compare_request *request,
                      const struct run_facts *run, const struct cell_facts *cell)
{
	auto_free char *prefix =
		xasprintf("%s's knob ", request->policies[BEFORE] ? "policy" : cell->policy);

	note_members(facts, prefix, cell->knobs);
	if (compare_chooses_cells(request)) {
		note(facts, "", "placement", placement_schema.names[cell->placement]);
		note_members(facts, "", cell->controllers);
	}
	/* A size that no balloon held is only what happened to be free. */
	if (run->tiers.held[TIER_FAST])
		for_each_tier(tier)
			note_size(facts, "", tier_key(tier, "_bytes").text,
			          (double)cell->bytes[tier]);
}

static void note_run(struct facts *facts, const struct compare_request *request,
                     const struct result *result)
{
	const struct run_facts *run = &result->summary.run;
	const char *section;
	json_t *settings;

	note_fields(facts, "", &platform_facts, &run->platform);
	note_fields(facts, "tiers.", &tier_facts, &run->tiers);
	note(facts, "", "tool_version", run->tool_version);
	note_hardware(facts, run);
	note_members(facts, "knob ", run->platform.knobs);
	note_members(facts, "sweep point: ", request->points[facts->side]);
	for_each(cell, result->cells, result->cell_count)
		if (compare_side_has(request, facts->side, cell))
			note_cell(facts, request, run, &cell->summary->facts);
	json_object_foreach(run->profile.settings, section, settings) {
		auto_free char *prefix = xasprintf("%s.", section);

		note_members(facts, prefix, settings);
	}
}

void compare_list_differences(struct comparison *comparison)
{
	const struct compare_request *request = comparison->request;
	struct facts facts = { 0 };

	for (facts.side = BEFORE; facts.side < SIDES; facts.side++)
		for_each(run, request->runs[facts.side]->items, request->runs[facts.side]->count)
			note_run(&facts, request, run);
	for_each(fact, facts.items, facts.count) {
		auto_free char *before = words_join(&fact->values[BEFORE], "; ");
		auto_free char *after = words_join(&fact->values[AFTER], "; ");

		if (!text_equal(before, after))
			*APPEND(comparison->differences, comparison->difference_count) =
				(struct difference){ TAKE(fact->name),
				                     { *before ? TAKE(before) : NULL,
				                       *after ? TAKE(after) : NULL } };
		free(fact->name);
		words_free(&fact->values[BEFORE]);
		words_free(&fact->values[AFTER]);
	}
	free(facts.items);
}
