/* The probes' idle latency and bandwidth, from each node's CPUs to each node's memory. */
#include "reports/pages/run/section.h"

/* Whether two probes differ only in their nodes. */
static bool are_alike(const struct cell_facts *model, const struct cell_facts *cell)
{
	auto_json json_t *params = json_deep_copy(cell->params);

	if (!cell->pair)
		return false;
	json_object_set_new(params, "workload.cpu_node", json_integer(model->pair->cpu_node));
	json_object_set_new(params, "workload.memory_node", json_integer(model->pair->memory_node));
	return json_equal(params, model->params) &&
	       text_equal(model->workload ?: "", cell->workload ?: "") &&
	       text_equal(model->policy ?: "", cell->policy ?: "");
}

static void add_node(struct node_ids *nodes, int id)
{
	if (!node_ids_contain(nodes, id))
		*APPEND(nodes->items, nodes->count) = id;
}

static void add_entry(struct table *table, const struct summary *alike, const struct metric *metric,
                      int cpu_node, int memory_node)
{
	for_each(cell, alike->cells, alike->cell_count) {
		const struct recorded_pair *pair = cell->facts.pair;

		if (pair->cpu_node != cpu_node || pair->memory_node != memory_node)
			continue;
		if (cell_is_valid(cell))
			table_add(table, "%s",
			          metric_label(metric, cell_median(cell, metric->name)).text);
		else
			table_add(table, "%s", trial_status_name(cell->status));
		return;
	}
	table_add(table, "-");
}

static struct table matrix_of(struct document *doc, const struct run_view *run,
                              const struct cell_facts *model, const struct metric *metric)
{
	const struct summary *summary = run->summary;
	struct table table = table_with("From the CPUs of");
	struct node_ids cpus = { 0 }, memories = { 0 };
	struct summary alike = { 0 };

	for_each(cell, summary->cells, summary->cell_count) {
		if (!are_alike(model, &cell->facts))
			continue;
		*APPEND(alike.cells, alike.cell_count) = *cell;
		add_node(&cpus, cell->facts.pair->cpu_node);
		add_node(&memories, cell->facts.pair->memory_node);
	}
	for_each(memory, memories.items, memories.count)
		table_add_column(&table, "To %s", node_title(doc, run, *memory));
	for_each(cpu, cpus.items, cpus.count) {
		table_add(&table, "Node %d", *cpu);
		for_each(memory, memories.items, memories.count)
			add_entry(&table, &alike, metric, *cpu, *memory);
	}
	free(alike.cells);
	free(cpus.items);
	free(memories.items);
	return table;
}

/* Of the first workload that has the metric. Returns false if none has it. */
static bool add_matrix(struct document *doc, const struct run_view *run, const char *name)
{
	const struct metric *metric = metric_find(name);

	for_each(cell, run->summary->cells, run->summary->cell_count) {
		const char *pattern = cell->facts.spec.pattern;
		const char *title;

		if (!cell->facts.pair || isnan(cell_median(cell, name)))
			continue;
		title = document_keep(doc, "%s by node%s%s%s", metric->needs->title,
		                      pattern ? ", " : "", pattern ?: "",
		                      run->is_emulated ? "*" : "");
		document_section(doc, &(struct section){ .title = title });
		document_table(doc, matrix_of(doc, run, &cell->facts, metric));
		return true;
	}
	return false;
}

void matrices_section(struct document *doc, const struct run_view *run)
{
	add_matrix(doc, run, "latency_ns");
	if (add_matrix(doc, run, "bandwidth_bytes_per_s"))
		document_text(doc, TEXT_NOTE,
		              "To compare with Intel MLC (Memory Latency Checker): the patterns "
		              "read, 2:1 and 1:1 match MLC's all-reads, 2:1 and 1:1 mixes, and "
		              "nt-write matches its non-temporal writes. An ordinary write first "
		              "reads its cache line. MLC counts that read and tierbench does not, "
		              "so double the figure for write to compare it with MLC's 1:1.");
}
