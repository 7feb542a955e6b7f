#include "run/trial/job.h"

#include <inttypes.h>

static void add_cpus(struct job *job, const int *cpus, size_t count)
{
	for (size_t i = 0; i < job->workload.threads; i++)
		*APPEND(job->cpus, job->cpu_count) = cpus[i % count];
	for (size_t i = 0; i < count; i++)
		idset_add(job->all_cpus, cpus[i]);
}

/* On a machine of one node nothing needs binding, so a container that forbids it does no harm. */
static void place_on_pair(struct job *job, const struct plan *plan, struct node_pair pair)
{
	const struct topology *topology = &plan->machine->topology;
	size_t count, cores;
	auto_free int *cpus = nodes_cpus_of(&plan->nodes, topology, pair.cpu, &count, &cores);

	add_cpus(job, cpus, count);
	job->cpu_node = pair.cpu;
	job->memory_node = pair.memory;
	job->has_swap = plan->swap_bytes;
	job->placement_mode = topology->node_count > 1 ? PAGES_BIND : PAGES_DEFAULT;
	idset_add(job->placement_nodes, pair.memory);
}

static void place_on_tiers(struct job *job, const struct plan *plan, const struct plan_cell *cell)
{
	enum placement placement = cell->cell->policy.placement;

	add_cpus(job, plan->nodes.cpus, plan->nodes.cpu_count);
	job->placement_mode = cell->mechanisms.mode;
	if (placement != PLACEMENT_SLOW)
		hwloc_bitmap_copy(job->placement_nodes, job->fast_nodes);
	if (placement != PLACEMENT_FAST)
		hwloc_bitmap_or(job->placement_nodes, job->placement_nodes, job->slow_nodes);
}

struct job job_make(const struct plan *plan, const struct plan_trial *trial, const char *ssd,
                    const char *folder)
{
	const struct plan_cell *cell = &plan->cells[trial->cell];
	struct job job = {
		.version = xstrdup(TIERBENCH_VERSION),
		.controllers = policy_controllers(&cell->cell->policy),
		.store = json_incref(cell->mechanisms.store),
		.placement_nodes = idset_new(),
		.fast_nodes = must(hwloc_bitmap_dup(plan->nodes.of[TIER_FAST])),
		.slow_nodes = must(hwloc_bitmap_dup(plan->nodes.of[TIER_SLOW])),
		.pool_nodes = must(hwloc_bitmap_dup(plan->nodes.of[TIER_POOL])),
		.accelerator_nodes = must(hwloc_bitmap_dup(plan_accelerator_nodes(plan))),
		.placement_hz = plan->profile->run.placement_hz,
		.fast_bytes = cell->bytes[TIER_FAST],
		.slow_bytes = cell->bytes[TIER_SLOW],
		.accelerator_bytes = cell->cell->tiers.accelerator_bytes,
		.all_cpus = idset_new(),
		.ssd = ssd ? xstrdup(ssd) : NULL,
		.output = xasprintf("%s/output-%zu-%" PRIu64 ".log", folder, trial->cell,
		                    trial->number),
		.working_set_ns = plan->profile->run.working_set == CHOICE_NO
		                          ? 0
		                          : plan->profile->run.working_set_ns,
		.forces_working_set = plan->profile->run.working_set == CHOICE_YES,
		.describe = trial->number == 0,
	};

	schema_copy(&app_metrics_schema, &plan->profile->app_metrics, &job.app_metrics);
	schema_copy(&workload_spec_schema, &cell->spec, &job.workload);
	if (cell->cell->has_pair)
		place_on_pair(&job, plan, cell->cell->pair);
	else
		place_on_tiers(&job, plan, cell);
	return job;
}
