/*
 * Page moves, and what they do to a reader. One thread times single loads from the half of the
 * buffer that stays on its node: while the rest move the other half up to the CPUs' node and back
 * down, and then for as long again without them.
 */
#include <omp.h>

#include "sys/memory/pages.h"
#include "workloads/engines.h"
#include "workloads/probes/buffer.h"
#include "workloads/probes/chase.h"
#include "workloads/team.h"

#define READER_LOADS 16 /* between two looks at whether the storm is over */
#define CALL_PAGES 1024

struct direction {
	int node;
	_Atomic uint64_t *moved_bytes;
	uint64_t bytes, ns;
};

struct migration {
	struct paged_store buffer;
	struct workload_progress *progress;
	struct chase reader;
	size_t movers;
	/* Of the half that moves: every base page, where each is, and one in each page that is
	 * moved. */
	void **pages, **heads;
	int *nodes;
	size_t page_count, head_count;
	struct direction up, down;
	struct histogram quiet_ns, storm_ns;
};

static int prepare(void **state, const json_t *job, struct workload_progress *progress,
                   json_t *facts, struct error *err)
{
	struct migration *self = *state = xcalloc(1, sizeof(*self));
	const json_t *spec = doc_get(job, "workload");
	uint64_t half = doc_count(spec, "bytes") / 2;
	size_t stride =
		paged_huge_pages(spec) == HUGE_PAGES_YES ? huge_page_size() / page_size() : 1;

	self->progress = progress;
	self->movers = doc_count(spec, "threads") - 1;
	self->up = (struct direction){ (int)doc_count(job, "cpu_node"), &progress->moved_up_bytes };
	self->down = (struct direction){ (int)doc_count(job, "memory_node"),
		                         &progress->moved_down_bytes };
	TRY(probe_buffer_open(&self->buffer, job, progress, facts, err));
	doc_set_count(facts, "bytes", half);
	self->reader = chase_build(self->buffer.data, half, doc_count(spec, "data.seed"), progress);

	self->page_count = half / page_size();
	self->pages = xcalloc(self->page_count, sizeof(*self->pages));
	self->heads = xcalloc(self->page_count, sizeof(*self->heads));
	self->nodes = xcalloc(self->page_count, sizeof(*self->nodes));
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
	size_t end = team_part_start(self->head_count, self->movers, mover + 1);
	int targets[CALL_PAGES], statuses[CALL_PAGES];

	for (size_t i = 0; i < CALL_PAGES; i++)
		targets[i] = node;
	for (size_t at = team_part_start(self->head_count, self->movers, mover); at < end;
	     at += CALL_PAGES) {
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
	int result = 0;

	TRY(count_on(self, direction->node, &before, err));
	start_ns = clock_now_ns();
#pragma omp parallel reduction(max : end_ns)
	if (omp_get_thread_num() == 0) {
		while (busy)
			chase_time_each(&self->reader, READER_LOADS, &self->storm_ns);
	} else {
		struct error own;

		if (move_part(self, (size_t)omp_get_thread_num() - 1, direction->node, &own) < 0) {
#pragma omp critical
			*err = own, result = error_code(&own);
		}
		end_ns = clock_now_ns();
		busy--;
	}
	TRY(result);
	TRY(count_on(self, direction->node, &after, err));
	if (after <= before)
		return fail_host(err, "no page could be moved to node %d; is it full?",
		                 direction->node);
	direction->ns += end_ns - start_ns;
	direction->bytes += (after - before) * page_size();
	*direction->moved_bytes += (after - before) * page_size();
	return 0;
}

static int step(void *state, UNUSED uint64_t number, struct error *err)
{
	struct migration *self = state;
	uint64_t before_ns = self->up.ns + self->down.ns, end_ns;

	TRY(storm(self, &self->up, err));
	TRY(storm(self, &self->down, err));
	end_ns = clock_now_ns() + self->up.ns + self->down.ns - before_ns;
	for (; clock_now_ns() < end_ns; self->progress->pulses++)
		chase_time_each(&self->reader, CHASE_LOADS, &self->quiet_ns);
	return 0;
}

static void drain(void *state, struct histogram *access_ns, json_t *reply)
{
	struct migration *self = state;
	json_t *probe = doc_object(reply, "probe");

	*access_ns = self->quiet_ns;
	json_object_set_new(reply, "storm_histogram", histogram_to_json(&self->storm_ns));
	doc_set_number(probe, "up_bytes_per_s", 1e9 * (double)self->up.bytes / (double)self->up.ns);
	doc_set_number(probe, "down_bytes_per_s",
	               1e9 * (double)self->down.bytes / (double)self->down.ns);
	self->quiet_ns = self->storm_ns = (struct histogram){ 0 };
	self->up.bytes = self->up.ns = self->down.bytes = self->down.ns = 0;
}

static int finish(void *state, UNUSED const json_t *order, UNUSED json_t *facts,
                  UNUSED struct error *err)
{
	auto_free struct migration *self = state;

	paged_store_close(&self->buffer);
	free(self->pages);
	free(self->heads);
	free(self->nodes);
	return 0;
}

const struct workload_engine migration_engine = { &migration_type, prepare, step, drain, finish };
