#include "workloads/threads/helper.h"

#include <sched.h>

#define STACK_BYTES (256 * KIB)

static cpu_set_t *to_cpu_set(hwloc_const_bitmap_t cpus, size_t *size)
{
	cpu_set_t *set;

	*size = CPU_ALLOC_SIZE((size_t)hwloc_bitmap_last(cpus) + 1);
	set = xcalloc(1, *size);
	for_each_id(cpu, cpus)
		CPU_SET_S((size_t)cpu, *size, set);
	return set;
}

int helper_start(pthread_t *thread, const struct job *job, void *(*work)(void *), void *argument,
                 struct error *err)
{
	auto_bitmap hwloc_bitmap_t spare = must(hwloc_bitmap_dup(job->all_cpus));
	auto_free cpu_set_t *set = NULL;
	pthread_attr_t attributes;
	size_t size;
	int code;

	for_each(cpu, job->cpus, job->cpu_count)
		hwloc_bitmap_clr(spare, (unsigned int)*cpu);
	set = to_cpu_set(hwloc_bitmap_iszero(spare) ? job->all_cpus : spare, &size);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	pthread_attr_setaffinity_np(&attributes, size, set);
	code = pthread_create(thread, &attributes, work, argument);
	pthread_attr_destroy(&attributes);
	errno = code;
	return code ? fail_errno(err, "cannot start a thread") : 0;
}

int helper_use_all_cpus(const struct job *job, struct error *err)
{
	size_t size;
	auto_free cpu_set_t *set = to_cpu_set(job->all_cpus, &size);

	return sched_setaffinity(0, size, set) < 0
	               ? fail_errno(err, "cannot bind a thread to the run's CPUs")
	               : 0;
}
