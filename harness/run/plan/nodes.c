#include "run/plan/nodes.h"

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

/* Having no CPUs proves nothing: its kind, the kernel's ranking or the firmware must say so. */
static bool node_is_slow(const struct topology *topology, const struct node *node)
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
	(void)fail_input(err,
	                 "nodes '%.60s' include one that is missing, has no memory that this "
	                 "process may use, or belongs to a GPU",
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
	int socket = socket_of_first(topology, choice->of[TIER_SLOW]);

	if (socket == ANY_SOCKET)
		socket = socket_of_first(topology, choice->of[TIER_FAST]);
	for_each_node(node, topology)
		if (socket == ANY_SOCKET && is_usable(node) && node_is_slow(topology, node))
			socket = node->socket;
	return socket == ANY_SOCKET ? topology->cpus[0].socket : socket;
}

struct candidate {
	const struct cpu *cpu;
	size_t turn; /* how many CPUs of its domain come before it */
};

/* Cores before their second threads, and one socket before the next; but its domains in turn. */
static int by_preference(const void *a, const void *b)
{
	const struct candidate *x = a, *y = b;

	return x->cpu->sibling - y->cpu->sibling ?: x->cpu->socket - y->cpu->socket
	       ?: (int)x->turn - (int)y->turn ?: (int)(x->cpu - y->cpu);
}

/* An L3 cache, or a node of sub-NUMA clustering, has its own limited path to memory. */
static bool share_domain(const struct cpu *a, const struct cpu *b)
{
	return a->sibling == b->sibling && a->socket == b->socket && a->node == b->node &&
	       a->cache == b->cache;
}

static void add_cpus(struct node_choice *choice, const struct topology *topology, int socket,
                     bool whole_machine)
{
	auto_free struct candidate *candidates = xcalloc(topology->cpu_count, sizeof(*candidates));
	bool fast_has_cpus = false;
	size_t count = 0;

	for_each(cpu, topology->cpus, topology->cpu_count)
		fast_has_cpus |= idset_has(choice->of[TIER_FAST], cpu->node);
	for_each(cpu, topology->cpus, topology->cpu_count) {
		bool is_local = fast_has_cpus ? idset_has(choice->of[TIER_FAST], cpu->node)
		                              : cpu->socket == socket;

		if (!is_local && !whole_machine)
			continue;
		for_each(earlier, candidates, count)
			candidates[count].turn += share_domain(earlier->cpu, cpu);
		candidates[count++].cpu = cpu;
	}
	qsort(candidates, count, sizeof(*candidates), by_preference);
	for_each(candidate, candidates, count) {
		*APPEND(choice->cpus, choice->cpu_count) = candidate->cpu->id;
		choice->core_count += candidate->cpu->sibling == candidates[0].cpu->sibling;
	}
}

enum tier nodes_tier_of(const struct node_choice *choice, int node)
{
	for_each_tier(tier)
		if (idset_has(choice->of[tier], node))
			return tier;
	return TIER_COUNT;
}

bool nodes_rank_below(const struct node_choice *choice, const struct topology *topology,
                      enum tier lower, enum tier upper)
{
	int upper_last = INT_MIN, lower_first = INT_MAX;

	for_each_node(node, topology) {
		if (idset_has(choice->of[upper], node->id))
			upper_last = MAX(upper_last, node->tier);
		else if (idset_has(choice->of[lower], node->id))
			lower_first = MIN(lower_first, node->tier);
	}
	return lower_first != INT_MAX && upper_last >= 0 && lower_first > upper_last;
}

static int take_named(struct node_choice *choice, const struct topology *topology,
                      const struct cell *cell, struct error *err)
{
	auto_bitmap hwloc_bitmap_t taken = idset_new();

	for (enum tier tier = TIER_FAST; tier <= TIER_COUNT; tier++) {
		bool is_host = tier < TIER_COUNT;
		hwloc_bitmap_t nodes = is_host ? choice->of[tier] : choice->accelerator;
		struct label key =
			is_host ? tier_key(tier, "_nodes") : (struct label){ "accelerator_nodes" };

		if (parse_named(nodes,
		                is_host ? cell->tiers.of[tier].nodes
		                        : cell->tiers.accelerator_nodes,
		                topology, err) < 0)
			return settings_blame(&cell->tier_settings, key.text, err);
		if (hwloc_bitmap_intersects(nodes, taken)) {
			(void)fail_input(err, "%s overlaps the nodes of another tier", key.text);
			(void)with_remedy(err, "give each node to one tier");
			return settings_blame(&cell->tier_settings, key.text, err);
		}
		hwloc_bitmap_or(taken, taken, nodes);
	}
	return 0;
}

static bool is_free(const struct node_choice *choice, const struct node *node)
{
	return is_usable(node) && nodes_tier_of(choice, node->id) == TIER_COUNT &&
	       !idset_has(choice->accelerator, node->id);
}

/* The socket's lowest tier, if that leaves a slow tier; or else other sockets' slow nodes. */
static void choose_pool(struct node_choice *choice, const struct topology *topology, int socket)
{
	int first = INT_MAX, last = INT_MIN;

	for_each_node(node, topology) {
		bool is_candidate = is_free(choice, node) && on_socket(node, socket) &&
		                    node_is_slow(topology, node);

		if (is_candidate || idset_has(choice->of[TIER_SLOW], node->id))
			first = MIN(first, node->tier);
		if (is_candidate)
			last = MAX(last, node->tier);
	}
	for_each_node(node, topology)
		if (is_free(choice, node) && node_is_slow(topology, node) &&
		    (last > first ? on_socket(node, socket) && node->tier == last
		                  : !on_socket(node, socket)))
			idset_add(choice->of[TIER_POOL], node->id);
}

static void take_unnamed(struct node_choice *choice, const struct topology *topology,
                         const struct tiers_section *tiers, int socket)
{
	if (tiers->of[TIER_POOL].size.given && !tiers->of[TIER_POOL].nodes)
		choose_pool(choice, topology, socket);
	for_each_node(node, topology) {
		if (!is_free(choice, node) || !on_socket(node, socket))
			continue;
		if (!tiers->of[TIER_FAST].nodes && (node->has_cpus || topology->node_count == 1))
			idset_add(choice->of[TIER_FAST], node->id);
		else if (!tiers->of[TIER_SLOW].nodes && node_is_slow(topology, node))
			idset_add(choice->of[TIER_SLOW], node->id);
		else if (!tiers->accelerator_nodes && node->kind == NODE_HBM)
			idset_add(choice->accelerator, node->id);
	}
	for_each_node(node, topology)
		if (is_usable(node) && nodes_tier_of(choice, node->id) == TIER_COUNT &&
		    node_in_lower_tier(topology, node))
			idset_add(choice->other_slow, node->id);
}

/* For CPUs that have no memory of their own: the top tier's, on one socket, and best their own. */
static void take_nearest_fast(struct node_choice *choice, const struct topology *topology,
                              int socket)
{
	const struct node *best = NULL;

	for_each_node(node, topology)
		if (is_free(choice, node) && !node_is_slow(topology, node) &&
		    (!best || node->tier < best->tier ||
		     (node->tier == best->tier && on_socket(node, socket) &&
		      !on_socket(best, socket))))
			best = node;
	for_each_node(node, topology)
		if (best && is_free(choice, node) && !node_is_slow(topology, node) &&
		    node->tier == best->tier && node->socket == best->socket)
			idset_add(choice->of[TIER_FAST], node->id);
}

int nodes_choose(struct node_choice *choice, const struct topology *topology,
                 const struct cell *cell, bool one_socket, struct error *err)
{
	int socket;

	*choice = (struct node_choice){ .accelerator = idset_new(), .other_slow = idset_new() };
	for_each_tier(tier)
		choice->of[tier] = idset_new();
	if (!topology->cpu_count || !topology->node_count) {
		(void)fail_host(err, "no CPUs or no memory nodes were found");
		return with_remedy(err,
		                   "a copy for --sysroot must include /sys/devices/system/node; "
		                   "make a copy with 'tierbench doctor --capture DIR'");
	}
	TRY(take_named(choice, topology, cell, err));
	socket = one_socket ? home_socket(choice, topology) : ANY_SOCKET;
	take_unnamed(choice, topology, &cell->tiers, socket);
	if (hwloc_bitmap_iszero(choice->of[TIER_FAST]))
		take_nearest_fast(choice, topology, socket);
	add_cpus(choice, topology, socket, !one_socket);
	if (hwloc_bitmap_iszero(choice->of[TIER_FAST]) || !choice->cpu_count) {
		(void)fail_host(err,
		                "socket %d has no fast memory with CPUs that this process may use",
		                socket);
		return with_remedy(err,
		                   "name the nodes with tiers.fast_nodes and tiers.slow_nodes");
	}
	choice->can_demote = nodes_rank_below(choice, topology, TIER_SLOW, TIER_FAST);
	return 0;
}

int *nodes_cpus_of(const struct node_choice *choice, const struct topology *topology, int node,
                   size_t *count, size_t *core_count)
{
	auto_bitmap hwloc_bitmap_t own = idset_new();
	int *cpus = NULL;

	*count = *core_count = 0;
	for (size_t i = 0; i < topology->cpu_count; i++)
		if (topology->cpus[i].node == node || topology->node_count == 1)
			idset_add(own, topology->cpus[i].id);
	for (size_t i = 0; i < choice->cpu_count; i++) {
		if (!idset_has(own, choice->cpus[i]))
			continue;
		*APPEND(cpus, *count) = choice->cpus[i];
		*core_count += i < choice->core_count;
	}
	*core_count = *core_count ?: *count;
	return cpus;
}

bool nodes_leave_out(const struct node_choice *choice, const struct node *node)
{
	return node->kind == NODE_GPU || (node->kind == NODE_UNKNOWN && node->bytes &&
	                                  nodes_tier_of(choice, node->id) == TIER_COUNT &&
	                                  !idset_has(choice->other_slow, node->id) &&
	                                  !idset_has(choice->accelerator, node->id));
}

void nodes_list_pairs(const struct node_choice *choice, const struct topology *topology,
                      bool one_socket, struct node_pairs *pairs)
{
	for_each_node(near, topology) {
		size_t count, cores;

		free(nodes_cpus_of(choice, topology, near->id, &count, &cores));
		for_each_node(memory, topology) {
			enum tier tier = nodes_tier_of(choice, memory->id);
			const struct node *nearest =
				topology_node(topology, memory->nearest_cpu_node)
					?: topology_reference(topology, memory->socket);

			/* Named fast nodes say where a card is, if nothing else does. */
			if (!memory->has_cpus && !idset_has(choice->of[TIER_FAST], nearest->id))
				nearest = topology_node(topology,
				                        hwloc_bitmap_first(choice->of[TIER_FAST]));
			if (count && is_usable(memory) && !nodes_leave_out(choice, memory) &&
			    (!one_socket || tier < TIER_COUNT))
				*APPEND(pairs->items, pairs->count) =
					(struct node_pair){ near->id, memory->id, near == nearest,
					                    tier == TIER_SLOW ||
					                            tier == TIER_POOL };
		}
	}
}

void node_choice_free(struct node_choice *choice)
{
	for_each_tier(tier)
		hwloc_bitmap_free(choice->of[tier]);
	hwloc_bitmap_free(choice->accelerator);
	hwloc_bitmap_free(choice->other_slow);
	free(choice->cpus);
	*choice = (struct node_choice){ 0 };
}
