#include "run/hold.h"

#include "base/clock.h"
#include "sys/kfile.h"
#include "sys/memory/zoneinfo.h"

/* One node's page tables land on another, so a second round corrects the first. */
#define ROUNDS 2
#define WATCH_PERIOD_NS (100 * NS_PER_MS)
#define SCALE_FACTOR "/proc/sys/vm/watermark_scale_factor"
#define BOOST_FACTOR "/proc/sys/vm/watermark_boost_factor"

static bool is_held(const struct plan *plan, int node)
{
	enum tier tier = nodes_tier_of(&plan->nodes, node);

	return tier < TIER_COUNT
	               ? plan->holds[tier]
	               : plan->closes_other_slow && idset_has(plan->nodes.other_slow, node);
}

int hold_start(struct hold *hold, struct error *err)
{
	const struct topology *topology = &hold->plan->machine->topology;
	auto_free char *factor = xasprintf("%u", (unsigned int)hold->plan->watermark_scale_factor);

	if (hold->plan->watermark_scale_factor)
		TRY(journal_set_knob(hold->journal, SCALE_FACTOR, factor, err));
	for_each_node(node, topology) {
		struct balloon *balloon;

		if (!is_held(hold->plan, node->id))
			continue;
		balloon = APPEND(hold->balloons, hold->count);
		TRY(balloon_start(balloon, node->id, node->bytes, topology->cpu_count, err));
		TRY(journal_record_child(hold->journal, balloon->pid, err));
	}
	return 0;
}

/* A tier's size is shared among its nodes in proportion to what they had. */
static uint64_t node_target(const struct plan *plan, const struct plan_cell *cell, int node)
{
	const struct topology *topology = &plan->machine->topology;
	enum tier tier = nodes_tier_of(&plan->nodes, node);
	uint64_t whole =
		tier < TIER_COUNT ? topology_available_bytes(topology, plan->nodes.of[tier]) : 0;

	if (!whole)
		return 0;
	return (uint64_t)((double)cell->bytes[tier] *
	                  (double)topology_node(topology, node)->available_bytes / (double)whole);
}

static int await_balloon(struct hold *hold, struct balloon *balloon, struct error *err)
{
	while (!balloon_ready(balloon, WATCH_PERIOD_NS))
		TRY(hold->watch(hold->context, err));
	return balloon_receive(balloon, err);
}

int hold_tiers(struct hold *hold, const struct plan_cell *cell, struct error *err)
{
	size_t depth = journal_depth(hold->journal);

	if (!hold->count)
		return 0;
	/* Old page cache would be demoted and evicted on the workload's account. */
	sync();
	TRY(kfile_write("/proc/sys/vm/drop_caches", "3", err));
	/*
	 * Taking a node's last fragments boosts its watermarks, possibly above what is free. With
	 * nothing there to reclaim, the OOM killer would come for a balloon.
	 */
	if (kfile_exists("", BOOST_FACTOR))
		TRY(journal_set_knob(hold->journal, BOOST_FACTOR, "0", err));
	for (int round = 0; round < ROUNDS; round++) {
		for (size_t i = 0; i < hold->count; i++)
			TRY(balloon_request(&hold->balloons[i],
			                    node_target(hold->plan, cell, hold->balloons[i].node),
			                    err));
		for (size_t i = 0; i < hold->count; i++)
			TRY(await_balloon(hold, &hold->balloons[i], err));
	}
	return journal_unwind(hold->journal, depth, err);
}

static void add_bytes(double *sum, uint64_t bytes)
{
	*sum = (isnan(*sum) ? 0 : *sum) + (double)bytes;
}

int hold_measure(const struct hold *hold, struct tier_sizes *sizes, struct error *err)
{
	CLEANUP(zoneinfo_free) struct zoneinfo info = { 0 };
	const struct plan *plan = hold->plan;

	if (!hold->count)
		return 0;
	kfile_write("/proc/sys/vm/stat_refresh", "1", err);
	TRY(zoneinfo_read("", &info, err));
	for (size_t i = 0; i < hold->count; i++) {
		const struct node *node =
			topology_node(&plan->machine->topology, hold->balloons[i].node);
		enum tier tier = nodes_tier_of(&plan->nodes, node->id);

		add_bytes(tier < TIER_COUNT ? &sizes->bytes[tier] : &sizes->closed_bytes,
		          zoneinfo_tier_bytes(&info, node->id, node->bytes));
		add_bytes(&sizes->balloon_bytes, hold->balloons[i].held_bytes);
	}
	return 0;
}

void hold_release(struct hold *hold)
{
	for (size_t i = 0; i < hold->count; i++)
		balloon_stop(&hold->balloons[i]);
	free(hold->balloons);
	hold->balloons = NULL;
	hold->count = 0;
}
