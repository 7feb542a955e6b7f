/*
 * The managed store, on the workload's own threads; its items are called rows. Each thread draws
 * its part of a coming batch and sorts the rows by shard. At the start of each step, each shard's
 * thread waits for this step's rows and starts to bring in the coming one's. No row moves during
 * the rest of the step, so none needs a lock.
 */
#include <signal.h>
#include <sys/mman.h>

#include "base/alloc.h"
#include "base/units.h"
#include "sys/kfile.h"
#include "workloads/stores/managed/shard.h"
#include "workloads/stores/store.h"
#include "workloads/threads/timer.h"

#define DRAW_LOOKUPS 2048
#define REPORT_BYTES MIB
#define HUGE_INDEX_BYTES (16 * MIB)
#define STEP_PURPOSE "the lookups of coming steps (workload.batch)"

/* A lookup that is to be timed. */
struct timed {
	uint32_t row;
	bool was_absent;
};

/* What a thread has of one known step. */
struct known_step {
	/* Its own lookups, sorted by shard. Each shard's thread fills in their slots. */
	uint32_t *rows, *slots;
	size_t *shard_ends;
	uint32_t *positions; /* of those, in the order of their use */

	/* Of its shard. */
	uint64_t moves; /* before the step was planned */
	struct timed *timed;
	size_t timed_count;
	uint64_t wait_ns;
};

struct thread_state {
	struct managed *store;
	struct team_part samples; /* its part of every batch */
	struct known_step *steps;
	const struct known_step *due;
	size_t lent; /* of that step's lookups */
	uint64_t *drawn;

	struct shard shard; /* if there is one with its number */
	uint64_t until_timed, unreported_bytes, sum;
};

struct managed {
	struct row_space space;
	struct region index;
	const struct store_request *request;
	struct stream stream;        /* a reader of its own, ahead of the workload's */
	uint64_t first_unknown_step; /* while it starts */
	struct thread_state **threads;
	size_t thread_count;
	struct item_visitor visitor; /* of the fill, and later of the checksum */
	struct team_failure failure;
	struct {
		_Atomic uint64_t *lookups, *fast_hits, *misses, *copied_up_bytes,
			*copied_down_bytes;
		_Atomic uint64_t *read_bytes, *write_bytes, *cleaned_bytes, *wait_ns;
	} tallies;
};

static struct known_step *known(const struct thread_state *self, uint64_t step)
{
	return &self->steps[step % (self->store->space.layout.ahead + 1)];
}

static void publish_counts(const struct managed *store, struct shard *shard)
{
	struct row_log_counts *log = shard->log ? row_log_counts(shard->log) : NULL;

	*store->tallies.lookups += shard->counts.lookups;
	*store->tallies.fast_hits += shard->counts.fast_hits;
	*store->tallies.misses += shard->counts.misses;
	*store->tallies.copied_up_bytes += shard->counts.swaps * store->space.layout.row_bytes;
	*store->tallies.copied_down_bytes += shard->counts.swaps * store->space.layout.row_bytes;
	shard->counts = (struct shard_counts){ 0 };
	if (!log)
		return;
	*store->tallies.read_bytes += log->read_bytes;
	*store->tallies.write_bytes += log->write_bytes;
	*store->tallies.cleaned_bytes += log->cleaned_bytes;
	*store->tallies.wait_ns += log->wait_ns / store->space.layout.shards;
	*log = (struct row_log_counts){ 0 };
}

static uint64_t waited_ns(const struct shard *shard)
{
	return shard->log ? row_log_counts(shard->log)->wait_ns : 0;
}

static void draw(const struct thread_state *self, uint64_t step)
{
	const struct managed *store = self->store;
	const struct stream_shape *shape = store->stream.shape;
	const struct known_step *coming = known(self, step);
	const uint64_t first = step * shape->batch + self->samples.first;
	uint32_t *rows = coming->positions;
	size_t *next = coming->shard_ends, count = 0, start = 0;

	memset(next, 0, store->space.layout.shards * sizeof(*next));
	for (size_t t = 0; t < shape->table_count; t++) {
		uint64_t most = MAX(DRAW_LOOKUPS / shape->tables[t].bag, 1);

		for (uint64_t done = 0; done < self->samples.count; done += most) {
			struct stream_span span = { t, first + done,
				                    MIN(most, self->samples.count - done) };
			size_t drawn = stream_items(&store->stream, span, self->drawn);

			for (size_t i = 0; i < drawn; i++) {
				rows[count++] = (uint32_t)self->drawn[i];
				next[shard_of(&store->space, self->drawn[i])]++;
			}
		}
	}
	for (size_t s = 0; s < store->space.layout.shards; s++) {
		size_t members = next[s];

		next[s] = start;
		start += members;
	}
	for (size_t i = 0; i < count; i++) {
		size_t position = next[shard_of(&store->space, rows[i])]++;

		coming->rows[position] = rows[i];
		coming->positions[i] = (uint32_t)position;
	}
}

/* What one thread's part of a step asks of one shard. */
static struct shard_lookups asked(const struct managed *store, size_t thread, uint64_t step,
                                  const struct shard *shard)
{
	const struct known_step *source = known(store->threads[thread], step);
	size_t start = shard->id ? source->shard_ends[shard->id - 1] : 0;

	return (struct shard_lookups){ source->rows + start, source->slots + start,
		                       source->shard_ends[shard->id] - start };
}

static int plan(struct thread_state *self, uint64_t step, struct error *err)
{
	const struct managed *store = self->store;
	const uint64_t every = store->request->worker->job.workload.access_sample;
	struct known_step *coming = known(self, step);
	uint64_t before_ns = waited_ns(&self->shard);

	coming->timed_count = 0;
	coming->moves = self->shard.moves;
	for (size_t from = 0; from < store->thread_count; from++) {
		struct shard_lookups lookups = asked(store, from, step, &self->shard);

		for (; every && self->until_timed < lookups.count; self->until_timed += every) {
			uint32_t row = lookups.rows[self->until_timed];

			*APPEND(coming->timed, coming->timed_count) =
				(struct timed){ row, store->space.entries[row].slot == NOWHERE };
		}
		self->until_timed -= lookups.count;
		TRY(shard_want(&self->shard, step, lookups, err));
	}
	coming->wait_ns = waited_ns(&self->shard) - before_ns;
	return 0;
}

static void follow_moves(const struct thread_state *self, uint64_t step)
{
	const struct managed *store = self->store;

	if (known(self, step)->moves == self->shard.moves)
		return;
	for (size_t from = 0; from < store->thread_count; from++) {
		struct shard_lookups lookups = asked(store, from, step, &self->shard);

		for (size_t i = 0; i < lookups.count; i++)
			lookups.slots[i] = store->space.entries[lookups.rows[i]].slot;
	}
}

/* A row that had to be read is charged all the time that its shard waited for that step's rows. */
static int receive(struct thread_state *self, uint64_t step, struct histogram *access_ns,
                   struct error *err)
{
	const struct managed *store = self->store;
	struct known_step *due = known(self, step);
	uint64_t before_ns = waited_ns(&self->shard);

	TRY(shard_await(&self->shard, step, err));
	due->wait_ns += waited_ns(&self->shard) - before_ns;
	for_each(timed, due->timed, due->timed_count) {
		uint64_t ns = timer_read_ns(shard_locate(&store->space, timed->row),
		                            store->request->read_bytes);

		histogram_add(access_ns, ns + (timed->was_absent ? due->wait_ns : 0), 1);
	}
	return 0;
}

static int serve_shard(struct thread_state *self, uint64_t step, struct histogram *access_ns,
                       struct error *err)
{
	uint64_t ahead = self->store->space.layout.ahead;

	if (!ahead)
		TRY(plan(self, step, err));
	TRY(receive(self, step, access_ns, err));
	return ahead ? plan(self, step + ahead, err) : 0;
}

/* The step that take_back() is to draw. */
static int announce(struct store *base, uint64_t step, struct error *err)
{
	struct managed *store = base->state;

	return stream_seek(&store->stream, step + 1 + store->space.layout.ahead, err);
}

static bool gather(struct store *base, uint64_t step, struct loan *loan)
{
	struct managed *store = base->state;
	struct thread_state *self = store->threads[loan->thread];
	struct error err;

	if (self->shard.space && !store->failure.has_failed) {
		team_keep_failure(&store->failure, serve_shard(self, step, &loan->access_ns, &err),
		                  &err);
		follow_moves(self, step);
		publish_counts(store, &self->shard);
	}
	self->due = known(self, step);
	self->lent = 0;
#pragma omp barrier
	return !store->failure.has_failed;
}

static void lend(const struct store *base, size_t thread, UNUSED const uint64_t *items,
                 size_t count, void **places)
{
	const struct managed *store = base->state;
	struct thread_state *self = store->threads[thread];
	const uint32_t *positions = self->due->positions + self->lent, *slots = self->due->slots;
	const uint64_t row_bytes = store->space.layout.row_bytes;
	char *first = store->space.slots;

	for (size_t i = 0; i < count; i++)
		places[i] = first + slots[positions[i]] * row_bytes;
	self->lent += count;
}

static void claim(const struct store *base, void **places, size_t count)
{
	const struct managed *store = base->state;
	const struct row_space *space = &store->space;

	for (size_t i = 0; space->layout.segments && i < count; i++) {
		uint64_t slot =
			(uint64_t)((char *)places[i] - space->slots) / space->layout.row_bytes;
		uint32_t row = space->row_in[slot];

		shard_claim(&store->threads[shard_of(space, row)]->shard, row);
	}
}

/* No shard sees these rows before the next step. To draw them here saves that step a barrier. */
static void take_back(struct store *base, uint64_t step, size_t thread)
{
	const struct managed *store = base->state;

	draw(store->threads[thread], step + 1 + store->space.layout.ahead);
}

static int check(struct store *base, struct error *err)
{
	const struct managed *store = base->state;

	return team_check(&store->failure, err);
}

static int await_log(void *context, size_t thread, struct error *err)
{
	const struct managed *store = context;
	struct shard *shard = &store->threads[thread]->shard;

	if (!shard->log || store->failure.has_failed)
		return 0;
	TRY(row_log_await(shard->log, NULL, err));
	row_log_counts(shard->log)->wait_ns = 0;
	publish_counts(store, shard);
	return 0;
}

/* Waits for all I/O, so that a window's bytes are on the drive's counters too. */
static void count_all(struct store *base)
{
	struct managed *store = base->state;
	struct error err;

	team_keep_failure(&store->failure, team_run(await_log, store, &err), &err);
}

static int learn_step(void *context, size_t thread, struct error *err)
{
	const struct managed *store = context;
	struct thread_state *self = store->threads[thread];
	uint64_t step = store->first_unknown_step;

	draw(self, step);
#pragma omp barrier
	return self->shard.space && step < store->space.layout.ahead ? plan(self, step, err) : 0;
}

static int start(struct store *base, struct error *err)
{
	struct managed *store = base->state;

	TRY(stream_open_again(base->request->stream, true, &store->stream, err));
	for (; store->first_unknown_step <= store->space.layout.ahead;
	     store->first_unknown_step++) {
		TRY(stream_seek(&store->stream, store->first_unknown_step, err));
		TRY(team_run(learn_step, store, err));
	}
	return team_run(await_log, store, err);
}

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

static int open_thread(void *context, size_t thread, struct error *err)
{
	struct managed *store = context;
	const struct managed_layout *layout = &store->space.layout;
	const struct stream_shape *shape = store->request->stream->shape;
	struct thread_state *self = store->threads[thread] = xcalloc(1, sizeof(*self));

	self->store = store;
	self->samples = team_part_of(shape->batch, store->thread_count, thread);
	self->drawn = xcalloc(MAX(DRAW_LOOKUPS, shape->largest_bag), sizeof(*self->drawn));
	self->steps = xcalloc(layout->ahead + 1, sizeof(*self->steps));
	for_each(step, self->steps, layout->ahead + 1) {
		uint64_t lookups = self->samples.count * shape->sample_lookups;

		TRY(alloc_array(&step->rows, lookups, STEP_PURPOSE, err));
		TRY(alloc_array(&step->slots, lookups, STEP_PURPOSE, err));
		TRY(alloc_array(&step->positions, lookups, STEP_PURPOSE, err));
		step->shard_ends = xcalloc(layout->shards, sizeof(*step->shard_ends));
	}
	if (thread >= layout->shards)
		return 0;
	return shard_open(&self->shard, &store->space, thread,
	                  store->request->worker->job.ssd ?: "", visit_row, self, err);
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

	store->tallies.copied_down_bytes = workload_tally(progress, "copied_down_bytes");
	store->tallies.copied_up_bytes = workload_tally(progress, "copied_up_bytes");
	store->tallies.lookups = workload_tally(progress, "store_lookups");
	store->tallies.fast_hits = workload_tally(progress, "store_fast_hits");
	store->tallies.misses = workload_tally(progress, "store_misses");
	store->tallies.read_bytes = workload_tally(progress, "store_read_bytes");
	store->tallies.write_bytes = workload_tally(progress, "store_write_bytes");
	store->tallies.cleaned_bytes = workload_tally(progress, "store_cleaned_bytes");
	store->tallies.wait_ns = workload_tally(progress, "store_wait_ns");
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

	schema_read(&managed_layout_schema, job->store, layout);
	store->request = base->request;
	store->thread_count = job->workload.threads;
	TRY(region_open(&base->memory, managed_slots(layout) * layout->row_bytes,
	                job->workload.huge_pages, err));
	TRY(region_open(&store->index,
	                layout->rows * sizeof(struct row_entry) +
	                        managed_slots(layout) * sizeof(uint32_t),
	                HUGE_PAGES_SYSTEM, err));
	/* Every lookup goes to a random place in it. This fails if the kernel has no huge pages. */
	if (store->index.bytes >= HUGE_INDEX_BYTES)
		madvise(store->index.data, store->index.bytes, MADV_HUGEPAGE);
	store->space.slots = base->memory.data;
	store->space.entries = store->index.data;
	store->space.row_in = (uint32_t *)(store->space.entries + layout->rows);
	return bind_to_tiers(store, &base->memory, job, err);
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
	double memory_bytes = (double)(worker->job.fast_bytes + worker->job.slow_bytes);
	struct worker_facts *facts = &worker->facts;
	int refusal = 0;

	facts->peak_bytes = kfile_field("", "VmHWM:", "/proc/self/status") * KIB;
	if (facts->peak_bytes > memory_bytes)
		worker_facts_invalidate(facts, "the worker used %s, and its tiers have %s",
		                        units_bytes(facts->peak_bytes).text,
		                        units_bytes(memory_bytes).text);
	for (size_t i = 0; store->space.layout.segments && i < store->space.layout.shards; i++)
		refusal = refusal ?: disk_ring_refusal(row_log_disk(store->threads[i]->shard.log));
	if (refusal)
		worker_facts_flag(facts, "no_io_uring",
		                  "io_uring was refused (%s), so rows were read one at a time, and "
		                  "none during a step; see 'tierbench doctor'",
		                  strerror(refusal));
}

static int release(struct store *base, struct item_visitor checksum, uint64_t *sum,
                   struct error *err)
{
	struct managed *store = base->state;

	TRY(check(base, err));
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
			free(step->shard_ends);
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
	.open = open_managed,
	.fill = fill,
	.start = start,
	.announce = announce,
	.gather = gather,
	.lend = lend,
	.claim = claim,
	.take_back = take_back,
	.end_step = check,
	.count = count_all,
	.release = release,
};
