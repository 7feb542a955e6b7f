#include "reports/pages/run/section.h"

static bool is_card(const struct summary *summary, int node)
{
	const struct qualification *qualification = summary->qualification;
	const struct platform_node *found = platform_node(&summary->run.platform, node);

	for (size_t i = 0; qualification && i < qualification->region_count; i++)
		if (qualification->regions[i].node == node)
			return true;
	return found && found->kind == NODE_CXL;
}

const char *node_title(struct document *doc, const struct run_view *run, int node)
{
	const struct platform_node *found = platform_node(&run->summary->run.platform, node);
	const char *role = is_card(run->summary, node) ? "the card"
	                   : found && found->kind == NODE_DRAM && found->has_cpus == ANSWER_YES
	                           ? "DRAM"
	                           : node_kind_name(found ? found->kind : NODE_UNKNOWN);

	return document_keep(doc, "node %d (%s)", node, role);
}

static size_t count_cpu_nodes(const struct platform *platform)
{
	size_t count = 0;

	for_each(node, platform->nodes, platform->node_count)
		count += node->has_cpus == ANSWER_YES;
	return count;
}

const char *probe_title(struct document *doc, const struct run_view *run,
                        const struct summary_cell *cell)
{
	const struct recorded_pair *pair = cell->facts.pair;
	const char *nodes = pair ? strstr(name_of(cell), ", cpu_node=") : NULL;
	auto_free char *from = NULL;

	if (!nodes)
		return name_of(cell);
	if (count_cpu_nodes(&run->summary->run.platform) > 1)
		from = xasprintf(" from the CPUs of node %d", pair->cpu_node);
	return document_keep(doc, "%.*s on %s%s", (int)(nodes - name_of(cell)), name_of(cell),
	                     node_title(doc, run, pair->memory_node), from ?: "");
}
