#include "run/nodes.h"

#include <limits.h>

#define ANY_SOCKET (-1)

/* GPU memory is left alone, whatever the kernel makes of it. */
static bool is_usable(const struct node *node)
{
	return node->bytes && !node->forbidden && node->kind != NODE_GPU;
}

bool node_in_lower_tier(const struct topology *topology, const struct node *node)
{
	const struct node *local = topology_reference(topology, node->socket);

	return !node->has_cpus && node->kind != NODE_GPU && (node->bytes || node->bytes_unknown) &&
	       local->tier >= 0 && node->tier > local->tier;
}

bool node_is_slow(const struct topology *topology, const struct node *node)
{
	const struct node *local = topology_reference(topology, node->socket);

	if (node->has_cpus || node->kind == NODE_GPU || node->kind == NODE_HBM)
		return false;
	return node->kind == NODE_CXL || node->kind == NODE_NVM ||
	       node_in_lower_tier(topology, node) ||
	       (node->latency_ns > local->latency_ns &&
	        !(node->bandwidth_bytes_per_s > local->bandwidth_bytes_per_s));
}

static bool on_socket(const struct node *node, int socket)
{
	return socket == ANY_SOCKET || node->socket < 0 || node->socket == socket;
}

static int parse_named(hwloc_bitmap_t nodes, const char *list, const struct topology *topology,
                       struct error *err)
{
	auto_bitmap hwloc_bitmap_t present = idset_new();
	auto_free char *known = NULL;

	if (!list)
		return 0;
	if (!idset_parse(nodes, list)) {
		(void)fail_input(err, "'%.60s' is not a list of nodes", list);
		return with_remedy(err, "write it like 0, or 0-1,4");
	}
	for_each_node(node, topology)
		if (is_usable(node))
			idset_add(present, node->id);
	if (hwloc_bitmap_isincluded(nodes, present))
		return 0;
	known = idset_text(present);
	(void)fail_input(err, "node %.60s is not all memory that this process may use, GPUs' aside",
	                 list);
	return with_remedy(err, "choose from %s", known);
}

static int socket_of_first(const struct topology *topology, hwloc_const_bitmap_t nodes)
{
	for_each_node(node, topology)
		if (idset_has(nodes, node->id) && node->socket >= 0)
			return node->socket;
	return ANY_SOCKET;
}

static int home_socket(const struct node_choice *choice, const struct topology *topology)
{
	int socket = socket_of_first(topology, choice->slow);

	if (socket == ANY_SOCKET)
		socket = socket_of_first(topology, choice->fast);
	for_each_node(node, topology)
		if (socket == ANY_SOCKET && is_usable(node) && node_is_slow(topology, node))
			socket = node->socket;
	return socket == ANY_SOCKET ? topology->cpus[0].socket : socket;
}

static void add_cpus(struct node_choice *choice, const struct topology *topology, int socket,
                     bool whole_machine)
{
	bool fast_has_cpus = false;
	int siblings = 1;

	for (size_t i = 0; i < topology->cpu_count; i++) {
		fast_has_cpus |= idset_has(choice->fast, topology->cpus[i].node);
		siblings = MAX(siblings, topology->cpus[i].sibling + 1);
	}
	for (int sibling = 0; sibling < siblings; sibling++) {
		for (const struct cpu *cpu = topology->cpus;
		     cpu < topology->cpus + topology->cpu_count; cpu++) {
			bool local = fast_has_cpus ? idset_has(choice->fast, cpu->node)
			                           : cpu->socket == socket;

			if (cpu->sibling == sibling && (local || whole_machine))
				*APPEND(choice->cpus, choice->cpu_count) = cpu->id;
		}
		choice->core_count = choice->core_count ?: choice->cpu_count;
	}
}

static void rank_tiers(struct node_choice *choice, const struct topology *topology)
{
	int slowest_fast = INT_MIN, fastest_slow = INT_MAX;

	for_each_node(node, topology) {
		if (idset_has(choice->fast, node->id))
			slowest_fast = MAX(slowest_fast, node->tier);
		else if (idset_has(choice->slow, node->id))
			fastest_slow = MIN(fastest_slow, node->tier);
		else if (is_usable(node) && node_in_lower_tier(topology, node))
			idset_add(choice->other_slow, node->id);
	}
	choice->can_demote = !hwloc_bitmap_iszero(choice->slow) && slowest_fast >= 0 &&
	                     fastest_slow > slowest_fast;
}

int nodes_choose(struct node_choice *choice, const struct topology *topology,
                 const struct cell *cell, bool one_socket, struct error *err)
{
	const struct tiers_section *tiers = &cell->tiers;
	int socket;

	*choice = (struct node_choice){ .fast = idset_new(),
		                        .slow = idset_new(),
		                        .other_slow = idset_new() };
	if (!topology->cpu_count || !topology->node_count) {
		(void)fail_host(err, "no CPUs or no memory nodes were found");
		return with_remedy(err, "a copy needs /sys/devices/system/node; make one with "
		                        "'tierbench doctor --capture DIR'");
	}
	if (parse_named(choice->fast, tiers->fast_nodes, topology, err) < 0)
		return settings_blame(&cell->tier_settings, "fast_nodes", err);
	if (parse_named(choice->slow, tiers->slow_nodes, topology, err) < 0)
		return settings_blame(&cell->tier_settings, "slow_nodes", err);
	if (hwloc_bitmap_intersects(choice->fast, choice->slow)) {
		(void)fail_input(err, "fast_nodes and slow_nodes overlap");
		(void)with_remedy(err, "give each node to one tier");
		return settings_blame(&cell->tier_settings, "slow_nodes", err);
	}

	socket = one_socket ? home_socket(choice, topology) : ANY_SOCKET;
	for_each_node(node, topology) {
		if (!is_usable(node) || !on_socket(node, socket) ||
		    idset_has(choice->fast, node->id) || idset_has(choice->slow, node->id))
			continue;
		if (!tiers->fast_nodes && (node->has_cpus || topology->node_count == 1))
			idset_add(choice->fast, node->id);
		else if (!tiers->slow_nodes && node_is_slow(topology, node))
			idset_add(choice->slow, node->id);
	}
	add_cpus(choice, topology, socket, !one_socket);
	if (hwloc_bitmap_iszero(choice->fast) || !choice->cpu_count) {
		(void)fail_host(err,
		                "socket %d has no fast memory with CPUs that this process may use",
		                socket);
		return with_remedy(err,
		                   "name the nodes with tiers.fast_nodes and tiers.slow_nodes");
	}
	rank_tiers(choice, topology);
	return 0;
}

void node_choice_free(struct node_choice *choice)
{
	hwloc_bitmap_free(choice->fast);
	hwloc_bitmap_free(choice->slow);
	hwloc_bitmap_free(choice->other_slow);
	free(choice->cpus);
	*choice = (struct node_choice){ 0 };
}
