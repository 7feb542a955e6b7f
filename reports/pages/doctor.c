#include "reports/pages/doctor.h"

#include "reports/pages/grouping.h"

static struct table *start_table(struct document *doc, const char *heading, size_t text_columns)
{
	struct table *table = document_table(doc, table_with(heading));

	table->text_columns = text_columns;
	return table;
}

/* These three show what is not known as a dash. */
static void add_text(struct table *table, const char *text)
{
	table_add(table, "%s", text && *text ? text : "-");
}

static void add_figure(struct table *table, struct label (*format)(double), double value,
                       const char *suffix)
{
	if (isnan(value))
		table_add(table, "-");
	else
		table_add(table, "%s%s", format(value).text, suffix);
}

static void add_link(struct table *table, const struct link *link)
{
	if (isnan(link->gt_per_s + link->lanes))
		table_add(table, "-");
	else
		table_add(table, "%g GT/s x%g", link->gt_per_s, link->lanes);
}

/* "node 0, 1" with that prefix, or else "none". The caller frees it. */
static char *list_nodes(const char *prefix, const struct node_ids *nodes)
{
	char *text = NULL;

	for_each(id, nodes->items, nodes->count)
		text_append(&text, ", ", "%s%d", text ? "" : prefix, *id);
	return text ?: xstrdup("none");
}

static void add_headline(struct document *doc, const struct diagnosis *diagnosis)
{
	static const char *const sources[] = {
		[SOURCE_LIVE] = "",
		[SOURCE_SYSROOT] = ", read from a copy of its system files",
		[SOURCE_HWLOC] = ", from a topology given to hwloc",
	};
	const struct platform *platform = &diagnosis->platform;
	auto_free char *text = NULL;

	if (platform->hostname && *platform->hostname)
		text_append(&text, ", ", "%s", platform->hostname);
	if (platform->kernel && *platform->kernel)
		text_append(&text, ", ", "Linux %s", platform->kernel);
	text_append(&text, ", ", "%.0f CPUs", platform->cpus);
	doc->headline = document_keep(
		doc, "%s%s%s", text, sources[diagnosis->source],
		platform->emulated
			? "; in the lab (a QEMU guest), where measured times are emulated"
			: "");
}

static void add_node(struct table *table, const struct platform_node *node,
                     const struct diagnosed_node *more)
{
	static const char *const answers[] = { [ANSWER_NO] = "no", [ANSWER_YES] = "yes" };
	auto_free char *zones = words_join(&more->zones, ", ");

	table_add(table, "%d", node->id);
	add_text(table, node_kind_name(node->kind));
	add_text(table, answers[node->has_cpus]);
	add_text(table, zones);
	add_figure(table, units_bytes, node->bytes, "");
	if (isnan(more->online_blocks))
		table_add(table, "-");
	else
		table_add(table, "%.0f/%.0f", more->online_blocks, more->blocks);
	add_figure(table, units_count, node->tier, "");
	add_figure(table, units_bytes, node->firmware_bandwidth_bytes_per_s, "/s");
	add_figure(table, units_duration, node->firmware_latency_ns, "");
	add_figure(table, units_duration, more->measured_latency_ns, "");
}

static void add_nodes(struct document *doc, const struct diagnosis *diagnosis)
{
	const struct platform *platform = &diagnosis->platform;
	auto_free char *fast = list_nodes("node ", &diagnosis->fast_nodes);
	auto_free char *slow = list_nodes("node ", &diagnosis->slow_nodes);
	struct table *table = start_table(
		doc,
		"Node,Kind,CPUs,Zones,Size,Blocks online,Tier,Firmware: bandwidth,latency,Measured",
		4);

	for (size_t i = 0; i < diagnosis->node_count; i++)
		add_node(table, &platform->nodes[i], &diagnosis->nodes[i]);
	for_each(node, platform->nodes, platform->node_count)
		document_text(doc, TEXT_ITEM, "Node %d: %s.", node->id, node->evidence ?: "");
	document_text(doc, TEXT_ITEM, "Fast tier: %s. Slow tier: %s.%s The kernel %s demote.", fast,
	              slow, diagnosis->named_by_user ? " You named the nodes." : "",
	              diagnosis->can_demote ? "can" : "cannot");
}

static void add_cards(struct document *doc, const struct platform *platform)
{
	struct table *table = start_table(
		doc, "CXL device,Address,Serial,Firmware,Nodes,RAM,Persistent,Link,Capable of", 5);

	for_each(card, platform->cards, platform->card_count) {
		auto_free char *nodes = list_nodes("", &card->nodes);

		add_text(table, card->name);
		add_text(table, card->pci_address);
		add_text(table, card->serial);
		add_text(table, card->firmware);
		add_text(table, nodes);
		add_figure(table, units_bytes, card->ram_bytes, "");
		add_figure(table, units_bytes, card->pmem_bytes, "");
		add_link(table, &card->negotiated_link);
		add_link(table, &card->capable_link);
	}
}

static void add_drives(struct document *doc, const struct diagnosed_drives *drives)
{
	struct table *table = start_table(doc, "Drive,Kind,Model,Serial,Firmware", 5);

	for_each(drive, drives->items, drives->count) {
		add_text(table, drive->name);
		add_text(table, medium_name(drive->kind));
		add_text(table, drive->model);
		add_text(table, drive->serial);
		add_text(table, drive->firmware);
	}
}

static void add_swap(struct document *doc, const struct diagnosis *diagnosis)
{
	struct table *table = start_table(doc, "Swap,Kind,Drives,Size,Used,Priority", 3);

	for_each(area, diagnosis->swap, diagnosis->swap_count) {
		auto_free char *drives = NULL;

		for_each(drive, area->drives.items, area->drives.count)
			text_append(&drives, ", ", "%s", drive->name);
		add_text(table, area->path);
		add_text(table, medium_name(area->kind));
		add_text(table, drives);
		add_figure(table, units_bytes, (double)area->bytes, "");
		add_figure(table, units_bytes, (double)area->used_bytes, "");
		table_add(table, "%d", area->priority);
	}
	if (diagnosis->swap_is_known && !diagnosis->swap_count)
		document_text(doc, TEXT_PARAGRAPH, "No swap is enabled.");
}

/* One line for all that share a verdict, and first for those that work. */
static void add_capabilities(struct document *doc, const char *title,
                             const struct capabilities *all, bool with_reasons)
{
	auto_words struct words lines = { 0 };
	struct grouping verdicts = { 0 };

	for_each(each, all->items, all->count)
		if (each->works == ANSWER_YES)
			grouping_add(&verdicts, "ok", "%s", each->name);
	for_each(each, all->items, all->count) {
		auto_free char *why =
			xasprintf("no: %s. Fix: %s", each->reason ?: "", each->remedy ?: "");

		if (each->works == ANSWER_UNKNOWN)
			grouping_add(&verdicts, "cannot be determined from these files", "%s",
			             each->name);
		else if (each->works == ANSWER_NO)
			grouping_add(&verdicts, with_reasons ? why : "no; see below", "%s",
			             each->name);
	}
	grouping_finish_as_notes(&verdicts, SIZE_MAX, &lines);
	document_text(doc, TEXT_HEADING, "%s", title);
	document_list(doc, TEXT_ITEM, &lines);
}

static void add_problems(struct document *doc, const struct notices *problems)
{
	if (problems->count)
		document_text(doc, TEXT_HEADING, "Problems");
	else
		document_text(doc, TEXT_PARAGRAPH, "No problems were found.");
	for_each(problem, problems->items, problems->count) {
		document_text(doc, TEXT_WARNING, "%s.", problem->message);
		document_text(doc, TEXT_INDENTED, "Fix: %s.", problem->remedy ?: "");
	}
}

void doctor_page(struct document *doc, const struct diagnosis *diagnosis)
{
	add_headline(doc, diagnosis);
	add_nodes(doc, diagnosis);
	add_cards(doc, &diagnosis->platform);
	add_drives(doc, &diagnosis->drives);
	add_swap(doc, diagnosis);
	add_capabilities(doc, "Policies", &diagnosis->policies, true);
	add_capabilities(doc, "Collectors", &diagnosis->collectors, false);
	add_capabilities(doc, "System calls", &diagnosis->calls, false);
	add_problems(doc, &diagnosis->problems);
}
