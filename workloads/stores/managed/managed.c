/* Opens, fills and releases the managed store. steps.h has what it does in between. */
#include <signal.h>
#include <sys/mman.h>

#include "base/alloc.h"
#include "workloads/stores/managed/shard_fill.h"
#include "workloads/stores/managed/steps.h"

#define REPORT_BYTES MIB
#define HUGE_INDEX_BYTES (16 * MIB)
#define STEP_PURPOSE "the lookups of coming steps (workload.batch)"

static void visit_row(void *context, uint64_t row, void *data)
{
	struct thread_state *self = context;
	const struct managed *store = self->store;

	self->sum += store->visitor.visit(store->visitor.context, row, 1, data);
	self->unreported_bytes += store->space.layout.row_bytes;
	if (self->unreported_bytes < REPORT_BYTES)
		return;
	store->request->worker->progress->swept_bytes += self->unreported_bytes;
	self->unreported_bytes = 0;
}

static bool starts_slow(void *context, uint64_t row)
{
	const struct store_request *request = ((struct thread_state *)context)->store->request;
	const struct stream_shape *shape = request->stream->shape;
	const struct stream_table *table = &shape->tables[stream_table_of_item(shape, row)];

	return row - table->first_item < store_slow_start_rows(request, table);
}

static int open_thread(void *context, size_t thread, struct error *err)
{
	struct managed *store = context;
	const struct managed_layout *layout = &store->space.layout;
	const struct stream_shape *shape = store->request->stream->shape;
	struct thread_state *self = store->threads[thread] = xcalloc(1, sizeof(*self));

	self->store = store;
	self->samples = team_part_of(shape->batch, store->thread_count, thread);
	self->drawn = xcalloc(MAX(MANAGED_DRAW_LOOKUPS, shape->largest_bag), sizeof(*self->drawn));
	self->steps = xcalloc(layout->ahead + 1, sizeof(*self->steps));
	for_each(step, self->steps, layout->ahead + 1) {
		uint64_t lookups = self->samples.count * shape->sample_lookups;

		TRY(alloc_array(&step->rows, lookups, STEP_PURPOSE, err));
		TRY(alloc_array(&step->slots, lookups, STEP_PURPOSE, err));
		TRY(alloc_array(&step->positions, lookups, STEP_PURPOSE, err));
		step->shard_starts = xcalloc(layout->shards + 1, sizeof(*step->shard_starts));
	}
	if (thread >= layout->shards)
		return 0;
	TRY(shard_open(&self->shard, &store->space, thread, store->request->worker->job.ssd ?: "",
	               err));
	return shard_fill(
		&self->shard,
		&(struct shard_start){ visit_row,
	                               store->request->slow_start_share > 0 ? starts_slow : NULL,
	                               self, shape->update_ratio },
		err);
}

static int fill(struct store *base, struct error *err)
{
	struct managed *store = base->state;
	struct workload_progress *progress = base->request->worker->progress;

	/* A limit on the size of files is then an error with a message, like a full disk. */
	signal(SIGXFSZ, SIG_IGN);
	store->visitor = base->request->fill;
	store->threads = xcalloc(store->thread_count, sizeof(struct thread_state *));
	TRY(team_run(open_thread, store, err));

	store->served = store_served_tallies(base);
	store->tallies.copied_down_bytes = workload_tally(progress, "copied_down_bytes");
	store->tallies.copied_up_bytes = workload_tally(progress, "copied_up_bytes");
	store->tallies.lookups = workload_tally(progress, "store_lookups");
	store->tallies.fast_hits = workload_tally(progress, "store_fast_hits");
	store->tallies.misses = workload_tally(progress, "store_misses");
	store->tallies.read_batches = workload_tally(progress, "store_read_batches");
	store->tallies.read_bytes = workload_tally(progress, "store_read_bytes");
	store->tallies.write_bytes = workload_tally(progress, "store_write_bytes");
	store->tallies.cleaned_bytes = workload_tally(progress, "store_cleaned_bytes");
	store->tallies.wait_ns = workload_tally(progress, "store_wait_ns");
	*workload_tally(progress, "store_starts_aged") = 1;
	*workload_tally(progress, "store_slots") = managed_slots(&store->space.layout);
	*workload_tally(progress, "store_log_bytes") = managed_log_bytes(&store->space.layout);
	return 0;
}

/* With no slow nodes nothing needs binding, so a container that forbids it does no harm. */
static int bind_to_tiers(const struct managed *store, const struct region *slots,
                         const struct job *job, struct error *err)
{
	const struct managed_layout *layout = &store->space.layout;
	uint64_t border =
		roundup(layout->shards * layout->fast_slots * layout->row_bytes, page_size());

	if (hwloc_bitmap_iszero(job->slow_nodes))
		return 0;
	TRY(pages_place(store->index.data, store->index.bytes, PAGES_BIND, job->fast_nodes, err));
	TRY(pages_place(slots->data, border, PAGES_BIND, job->fast_nodes, err));
	if (border >= slots->bytes)
		return 0;
	return pages_place(store->space.slots + border, slots->bytes - border, PAGES_BIND,
	                   job->slow_nodes, err);
}

/* Its `memory` is the slots. */
static int open_managed(struct store *base, UNUSED const json_t *options, struct error *err)
{
	const struct job *job = &base->request->worker->job;
	struct managed *store = base->state;
	struct managed_layout *layout = &store->space.layout;
	uint64_t entries;

	schema_read(&managed_layout_schema, job->store, layout);
	entries = layout->shards * managed_shard_rows(layout);
	/* With no log, nothing is written back, so it need not be told which rows change. */
	base->claims = layout->segments > 0;
	store->request = base->request;
	store->learning.lookups_left = learning_lookups(layout);
	store->thread_count = job->workload.threads;
	TRY(region_open(&base->memory, managed_slots(layout) * layout->row_bytes,
	                job->workload.huge_pages, err));
	TRY(region_open(&store->index,
	                entries * sizeof(struct row_entry) +
	                        managed_slots(layout) * sizeof(struct slot_state),
	                HUGE_PAGES_SYSTEM, err));
	/* Every lookup goes to a random place in it. This fails if the kernel has no huge pages. */
	if (store->index.bytes >= HUGE_INDEX_BYTES)
		madvise(store->index.data, store->index.bytes, MADV_HUGEPAGE);
	store->space.slots = base->memory.data;
	store->space.entries = store->index.data;
	store->space.slot_states = (struct slot_state *)(store->space.entries + entries);
	/*
	 * The store fills its tiers, so one waking of kswapd would swap out megabytes of it.
	 * Locking needs privilege. Without it the store runs unlocked, and what is swapped shows in
	 * the report.
	 */
	(void)mlock2(base->memory.data, base->memory.bytes, MLOCK_ONFAULT);
	(void)mlock2(store->index.data, store->index.bytes, MLOCK_ONFAULT);
	return bind_to_tiers(store, &base->memory, job, err);
}

static void *find(const struct store *base, uint64_t item)
{
	const struct managed *store = base->state;
	const struct shard *shard = &store->threads[shard_of(&store->space, item)]->shard;
	const uint32_t row = shard_row_of(&store->space, item);

	return shard->index.entries[row].is_in_memory ? shard_locate(shard, row) : NULL;
}

static int scan_shard(void *context, size_t thread, struct error *err)
{
	struct thread_state *self = ((struct managed *)context)->threads[thread];

	self->sum = 0;
	return self->shard.space ? shard_scan(&self->shard, visit_row, self, err) : 0;
}

/* Says whether it kept to its memory, and how it did its I/O. */
static void describe(const struct managed *store, struct worker *worker)
{
	struct worker_facts *facts = &worker->facts;
	int refusal = 0;

	region_check_peak(worker);
	for (size_t i = 0; store->space.layout.segments && i < store->space.layout.shards; i++)
		refusal = refusal ?: disk_ring_refusal(row_log_disk(store->threads[i]->shard.log));
	if (refusal)
		worker_facts_flag(facts, "no_io_uring",
		                  "io_uring was refused (%s), so rows were read one at a time, and "
		                  "reads did not overlap with steps; see 'tierbench doctor'",
		                  strerror(refusal));
}

static int release(struct store *base, struct item_visitor checksum, uint64_t *sum,
                   struct error *err)
{
	struct managed *store = base->state;

	TRY(managed_end_step(base, err));
	store->visitor = checksum;
	TRY(team_run(scan_shard, store, err));
	describe(store, base->request->worker);
	for (size_t i = 0; i < store->thread_count; i++) {
		auto_free struct thread_state *self = store->threads[i];

		*sum += self->sum;
		shard_close(&self->shard);
		for_each(step, self->steps, store->space.layout.ahead + 1) {
			free(step->rows);
			free(step->slots);
			free(step->shard_starts);
			free(step->positions);
			free(step->timed);
		}
		free(self->steps);
		free(self->drawn);
	}
	stream_close(&store->stream);
	region_close(&store->index);
	free(store->threads);
	return 0;
}

const struct store_type managed_store = {
	.level = STORE_LEVEL_BOTTOM,
	.state_size = sizeof(struct managed),
	.reads_ahead = true,
	.counts_served = true,
	.open = open_managed,
	.fill = fill,
	.start = managed_start,
	.announce = managed_announce,
	.gather = managed_gather,
	.lend = managed_lend,
	.claim = managed_claim,
	.take_back = managed_take_back,
	.end_step = managed_end_step,
	.find = find,
	.count = managed_count,
	.release = release,
};
