/*
 * Page moves, and what they do to a reader. One thread times single loads from the half of the
 * buffer that stays on its node: while the rest move the other half up to the CPUs' node and back
 * down, and then for as long again without them.
 */
#include <omp.h>

#include "base/alloc.h"
#include "workloads/probes/buffer.h"
#include "workloads/probes/chase.h"
#include "workloads/threads/team.h"

#define READER_LOADS 16 /* between two looks at whether the storm is over */
#define CALL_PAGES 1024
#define PAGES_PURPOSE "the list of pages to move (workload.size)"

struct direction {
	int node;
	_Atomic uint64_t *moved_bytes;
	uint64_t bytes, ns;
};

struct migration {
	struct probe_spec spec;
	struct region buffer;
	struct workload_progress *progress;
	struct chase reader;
	size_t movers;
	/* Of the half that moves: each base page, its node, and the first of each moved page. */
	void **pages, **heads;
	int *nodes;
	size_t page_count, head_count;
	struct direction up, down;
	struct histogram quiet_ns, storm_ns;
};

static int prepare(void *state, struct worker *worker, struct error *err)
{
	struct migration *self = state;
	struct workload_progress *progress = self->progress = worker->progress;
	const struct job *job = &worker->job;
	uint64_t half = job->workload.bytes / 2;
	size_t stride = job->workload.huge_pages == HUGE_PAGES_YES
	                        ? pages_huge_bytes("", page_size()) / page_size()
	                        : 1;

	self->movers = job->workload.threads - 1;
	self->up = (struct direction){ job->cpu_node, &progress->moved_up_bytes };
	self->down = (struct direction){ job->memory_node, &progress->moved_down_bytes };
	TRY(probe_buffer_open(&self->buffer, &self->spec, worker, err));
	worker->facts.bytes = half;
	self->reader = chase_build(self->buffer.data, half, self->spec.seed, progress);

	self->page_count = half / page_size();
	TRY(alloc_array(&self->pages, self->page_count, PAGES_PURPOSE, err));
	TRY(alloc_array(&self->heads, self->page_count, PAGES_PURPOSE, err));
	TRY(alloc_array(&self->nodes, self->page_count, PAGES_PURPOSE, err));
	for (size_t i = 0; i < self->page_count; i++) {
		self->pages[i] = (char *)self->buffer.data + half + i * page_size();
		if (i % stride == 0)
			self->heads[self->head_count++] = self->pages[i];
	}
	return 0;
}

static int count_on(struct migration *self, int node, uint64_t *count, struct error *err)
{
	TRY(pages_nodes(self->pages, self->page_count, self->nodes, err));
	*count = 0;
	for (size_t i = 0; i < self->page_count; i++)
		*count += self->nodes[i] == node;
	return 0;
}

static int move_part(struct migration *self, size_t mover, int node, struct error *err)
{
	struct team_part part = team_part_of(self->head_count, self->movers, mover);
	size_t end = part.first + part.count;
	int targets[CALL_PAGES], statuses[CALL_PAGES];

	for (size_t i = 0; i < CALL_PAGES; i++)
		targets[i] = node;
	for (size_t at = part.first; at < end; at += CALL_PAGES) {
		TRY(pages_send(self->heads + at, MIN(end - at, CALL_PAGES), targets, statuses,
		               err));
		self->progress->pulses++;
	}
	return 0;
}

/* What went is counted before and after, outside the time and the storm. */
static int storm(struct migration *self, struct direction *direction, struct error *err)
{
	_Atomic size_t busy = self->movers;
	uint64_t before = 0, after = 0, start_ns, end_ns = 0;
	struct team_failure failure = { 0 };

	TRY(count_on(self, direction->node, &before, err));
	start_ns = clock_now_ns();
#pragma omp parallel reduction(max : end_ns)
	if (omp_get_thread_num() == 0) {
		while (busy)
			chase_time_each(&self->reader, READER_LOADS, &self->storm_ns);
	} else {
		size_t mover = (size_t)omp_get_thread_num() - 1;
		struct error own;

		team_keep_failure(&failure, move_part(self, mover, direction->node, &own), &own);
		end_ns = clock_now_ns();
		busy--;
	}
	TRY(team_check(&failure, err));
	TRY(count_on(self, direction->node, &after, err));
	if (after <= before)
		return fail_host(err, "no page could be moved to node %d; is it full?",
		                 direction->node);
	direction->ns += end_ns - start_ns;
	direction->bytes += (after - before) * page_size();
	*direction->moved_bytes += (after - before) * page_size();
	return 0;
}

static int step(void *state, struct worker *worker, struct error *err)
{
	struct migration *self = state;
	uint64_t before_ns = self->up.ns + self->down.ns, end_ns;

	TRY(storm(self, &self->up, err));
	TRY(storm(self, &self->down, err));
	end_ns = clock_now_ns() + self->up.ns + self->down.ns - before_ns;
	for (; clock_now_ns() < end_ns; worker->progress->pulses++)
		chase_time_each(&self->reader, CHASE_LOADS, &self->quiet_ns);
	return 0;
}

static void drain(void *state, struct histogram *access_ns, struct window_reply *reply)
{
	struct migration *self = state;
	json_t *probe = reply->probe = json_object();

	*access_ns = self->quiet_ns;
	reply->storm_histogram = histogram_to_json(&self->storm_ns);
	doc_set_number(probe, "up_bytes_per_s", 1e9 * (double)self->up.bytes / (double)self->up.ns);
	doc_set_number(probe, "down_bytes_per_s",
	               1e9 * (double)self->down.bytes / (double)self->down.ns);
	self->quiet_ns = self->storm_ns = (struct histogram){ 0 };
	self->up.bytes = self->up.ns = self->down.bytes = self->down.ns = 0;
}

static int finish(void *state, UNUSED struct worker *worker, UNUSED const struct order *order,
                  UNUSED struct error *err)
{
	struct migration *self = state;

	region_close(&self->buffer);
	free(self->pages);
	free(self->heads);
	free(self->nodes);
	return 0;
}

const struct workload_engine migration_engine = { "migration", sizeof(struct migration),
	                                          prepare,     step,
	                                          drain,       finish };
