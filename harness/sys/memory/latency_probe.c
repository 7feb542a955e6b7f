#include "sys/memory/latency_probe.h"

#include <sched.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/random.h"
#include "sys/memory/pages.h"

/* One line in each 4 KiB defeats the prefetchers, and this many still fit the TLB. */
#define LINES 1024
#define STRIDE 4096
#define LINE_BYTES 64
#define BUFFER_BYTES ((uint64_t)LINES * STRIDE)
#define PASSES 15
#define ROOM_MIN (16 * BUFFER_BYTES)
#define CPUS_MAX 65536

#if defined(__x86_64__)
#define CAN_FLUSH true
#define FLUSH(line) __asm__ volatile("clflush (%0); mfence" : : "r"(line) : "memory")
#elif defined(__aarch64__)
#define CAN_FLUSH true
#define FLUSH(line) __asm__ volatile("dc civac, %0; dsb sy" : : "r"(line) : "memory")
#else
#define CAN_FLUSH false
#define FLUSH(line) (void)(line)
#endif

static int by_value(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static double median_pass_ns(void **lines)
{
	double passes[PASSES];

	for (size_t pass = 0; pass < PASSES; pass++) {
		void *volatile *next = lines[0];
		uint64_t start_ns;

		for (size_t i = 0; i < LINES; i++)
			FLUSH(lines[i]);
		start_ns = clock_now_ns();
		for (size_t i = 0; i < LINES; i++)
			next = *next;
		passes[pass] = (double)(clock_now_ns() - start_ns) / LINES;
	}
	qsort(passes, PASSES, sizeof(*passes), by_value);
	return passes[PASSES / 2];
}

static int chase(char *buffer, int node, double *latency_ns, struct error *err)
{
	const struct permutation order = permutation_make(LINES, 1);
	auto_bitmap hwloc_bitmap_t nodes = idset_new();
	void *lines[LINES];
	int places[LINES];

	idset_add(nodes, node);
	TRY(pages_place(buffer, BUFFER_BYTES, PAGES_BIND, nodes, err));
	for (size_t i = 0; i < LINES; i++)
		lines[i] = buffer + permutation_at(&order, i) * STRIDE +
		           random_below(random_at(2, i), STRIDE / LINE_BYTES) * LINE_BYTES;
	for (size_t i = 0; i < LINES; i++)
		*(void **)lines[i] = lines[(i + 1) % LINES];
	TRY(pages_locate(getpid(), lines, LINES, places, err));
	for (size_t i = 0; i < LINES; i++)
		if (places[i] >= 0 && places[i] != node)
			return fail_host(err, "memory bound to node %d came from node %d", node,
			                 places[i]);
	*latency_ns = round(median_pass_ns(lines));
	return 0;
}

static int nearest_cpu(const struct topology *topology, const struct node *node)
{
	for (size_t i = 0; i < topology->cpu_count; i++) {
		const struct cpu *cpu = &topology->cpus[i];

		if (node->has_cpus ? cpu->node == node->id
		                   : node->socket < 0 || cpu->socket == node->socket)
			return cpu->id;
	}
	return -1;
}

int latency_probe(const struct topology *topology, const struct node *node, double *latency_ns,
                  struct error *err)
{
	size_t set_size = CPU_ALLOC_SIZE(CPUS_MAX);
	auto_free cpu_set_t *before = xcalloc(1, set_size);
	auto_free cpu_set_t *one = xcalloc(1, set_size);
	int cpu = nearest_cpu(topology, node), result;
	char *buffer;

	if (!CAN_FLUSH)
		return fail_host(err, "this architecture's caches cannot be flushed");
	if (node->kind == NODE_GPU)
		return fail_host(err, "GPU memory is not measured");
	if (node->forbidden || node->available_bytes < ROOM_MIN)
		return fail_host(err,
		                 "too little of the node's memory is available to this process");
	if (cpu >= 0)
		CPU_SET_S((size_t)cpu, set_size, one);
	if (sched_getaffinity(0, set_size, before) < 0 || sched_setaffinity(0, set_size, one) < 0)
		return fail_host(err, "this process may not use any of the CPUs near the node");
	buffer = mmap(NULL, BUFFER_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
	              0);
	if (buffer == MAP_FAILED) {
		result = fail_errno(err, "cannot map a buffer");
	} else {
		result = chase(buffer, node->id, latency_ns, err);
		munmap(buffer, BUFFER_BYTES);
	}
	sched_setaffinity(0, set_size, before);
	return result;
}
