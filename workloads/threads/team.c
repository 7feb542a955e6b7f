#include "workloads/threads/team.h"

#include <omp.h>
#include <string.h>

static bool pin_self(hwloc_topology_t topology, int cpu)
{
	auto_bitmap hwloc_bitmap_t wanted = idset_new();
	auto_bitmap hwloc_bitmap_t got = idset_new();

	idset_add(wanted, cpu);
	return hwloc_set_cpubind(topology, wanted, HWLOC_CPUBIND_THREAD) == 0 &&
	       hwloc_get_cpubind(topology, got, HWLOC_CPUBIND_THREAD) == 0 &&
	       hwloc_bitmap_isequal(wanted, got);
}

int team_pin(const struct job *job, struct error *err)
{
	int threads = (int)job->cpu_count, pinned = 0;
	hwloc_topology_t topology;

	if (hwloc_topology_init(&topology) < 0)
		return fail_errno(err, "cannot start hwloc");
	hwloc_topology_set_all_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
	hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
	if (hwloc_topology_load(topology) == 0) {
		omp_set_dynamic(0);
		omp_set_num_threads(threads);
#pragma omp parallel reduction(+ : pinned)
		pinned += pin_self(topology, job->cpus[omp_get_thread_num()]);
	}
	hwloc_topology_destroy(topology);
	if (pinned == threads)
		return 0;
	(void)fail_host(err, "only %d of %d threads could be started and pinned", pinned, threads);
	return with_remedy(err, "lower workload.threads, or widen this process's cpuset");
}

void team_keep_failure(struct team_failure *failure, int result, const struct error *err)
{
	if (result >= 0)
		return;
#pragma omp critical
	if (!failure->has_failed ||
	    (err->status == STATUS_CORRUPTION && failure->error.status != STATUS_CORRUPTION)) {
		failure->error = *err;
		failure->has_failed = true;
	}
}

int team_check(const struct team_failure *failure, struct error *err)
{
	if (!failure->has_failed)
		return 0;
	*err = failure->error;
	return error_code(err);
}

int team_run(int (*work)(void *context, size_t thread, struct error *err), void *context,
             struct error *err)
{
	struct team_failure failure = { 0 };

#pragma omp parallel
	{
		struct error own;

		team_keep_failure(&failure, work(context, (size_t)omp_get_thread_num(), &own),
		                  &own);
	}
	return team_check(&failure, err);
}

void team_sort_by_thread(uint32_t *positions, size_t count, size_t *starts, size_t threads)
{
	memset(starts, 0, (threads + 1) * sizeof(*starts));
	for (size_t i = 0; i < count; i++)
		starts[positions[i]]++;
	for (size_t thread = 0; thread < threads; thread++)
		starts[thread + 1] += starts[thread];
	/* Each thread's part is filled from its end, which leaves its start behind. */
	for (size_t i = count; i-- > 0;)
		positions[i] = (uint32_t)--starts[positions[i]];
}
