#include "cli/offline.h"

#include "run/plan/sizes.h"
#include "workloads/types.h"

static int choose_cell(const struct profile *profile, const char *name, const struct cell **cell,
                       struct error *err)
{
	auto_words struct words known = { 0 };

	for (*cell = profile->cells; *cell < profile->cells + profile->cell_count; ++*cell) {
		if (name && !text_equal_nocase(name, (*cell)->workload_name))
			words_add(&known, "%s", (*cell)->workload_name);
		else if ((*cell)->type == &embedding_type || (*cell)->type == &kvcache_type)
			return 0;
	}
	if (known.count == profile->cell_count)
		return fail_unknown(err, "workload", name, &known);
	(void)fail_input(err, "only the embedding and kvcache workloads have an access stream");
	return with_remedy(
		err, "for a program's own memory, run it and give 'tierbench capacity' the result");
}

/* A tier that this machine lacks counts as its ceiling, so that any stream can be seen. */
static uint64_t tier_bytes(const struct tier_request *asked, uint64_t available)
{
	return available || !asked->size.share ? plan_tier_bytes(asked, available)
	                                       : asked->max_bytes;
}

int offline_cell_resolve(struct offline_cell *resolved, const struct profile *profile,
                         const char *name, struct error *err)
{
	CLEANUP(topology_free) struct topology topology = { 0 };
	CLEANUP(node_choice_free) struct node_choice nodes = { 0 };
	struct workload_context context = { .seed = profile->run.seed };
	const struct cell *cell;

	TRY(choose_cell(profile, name, &cell, err));
	TRY(topology_load("", &topology, err));
	TRY(nodes_choose(&nodes, &topology, cell, plan_confines(profile), err));
	resolved->cell = cell;
	resolved->fast_bytes = tier_bytes(&cell->tiers.of[TIER_FAST],
	                                  topology_available_bytes(&topology, nodes.of[TIER_FAST]));
	resolved->slow_bytes = tier_bytes(&cell->tiers.of[TIER_SLOW],
	                                  topology_available_bytes(&topology, nodes.of[TIER_SLOW]));
	plan_divide_tiers(&cell->tiers, &resolved->fast_bytes, &resolved->slow_bytes);
	context.cores = nodes.core_count;
	context.memory_bytes = resolved->fast_bytes + resolved->slow_bytes;
	return workload_spec_resolve(cell->type, &cell->workload, &context, &resolved->spec, err);
}

void offline_cell_free(struct offline_cell *resolved)
{
	workload_spec_free(&resolved->spec);
}
