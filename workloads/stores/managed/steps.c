#include "workloads/stores/managed/steps.h"

#include "base/alloc.h"
#include "workloads/threads/timer.h"

static struct known_step *known(const struct thread_state *self, uint64_t step)
{
	return &self->steps[step % (self->store->space.layout.ahead + 1)];
}

/* By one thread for all, or they would all write the same cache lines in every step. */
static void publish_counts(struct managed *store)
{
	const struct managed_layout *layout = &store->space.layout;
	struct shard_counts sum = { 0 };
	struct row_log_counts log_sum = { 0 };
	uint64_t read_batches = 0;

	for (size_t i = 0; i < store->thread_count; i++) {
		struct shard *shard = &store->threads[i]->shard;

		sum.lookups += shard->counts.lookups;
		sum.fast_hits += shard->counts.fast_hits;
		sum.misses += shard->counts.misses;
		sum.swaps += shard->counts.swaps;
		if (shard->log) {
			struct row_log_counts *log = row_log_counts(shard->log);

			read_batches += divide_up(shard->counts.misses, layout->reads);
			log_sum.read_bytes += log->read_bytes;
			log_sum.write_bytes += log->write_bytes;
			log_sum.cleaned_bytes += log->cleaned_bytes;
			log_sum.wait_ns += log->wait_ns;
			*log = (struct row_log_counts){ 0 };
		}
		shard->counts = (struct shard_counts){ 0 };
	}
	learning_add(&store->learning, layout, sum.lookups, sum.fast_hits);
	*store->tallies.lookups += sum.lookups;
	*store->tallies.fast_hits += sum.fast_hits;
	*store->tallies.misses += sum.misses;
	*store->served.samples += sum.lookups;
	*store->served.lookups[PLACE_FAST] += sum.fast_hits;
	*store->served.lookups[PLACE_SLOW] += sum.lookups - sum.fast_hits - sum.misses;
	*store->served.lookups[PLACE_SSD] += sum.misses;
	*store->tallies.copied_up_bytes += sum.swaps * layout->row_bytes;
	*store->tallies.copied_down_bytes += sum.swaps * layout->row_bytes;
	*store->tallies.read_batches += read_batches;
	*store->tallies.read_bytes += log_sum.read_bytes;
	*store->tallies.write_bytes += log_sum.write_bytes;
	*store->tallies.cleaned_bytes += log_sum.cleaned_bytes;
	*store->tallies.wait_ns += log_sum.wait_ns / layout->shards;
}

static uint64_t waited_ns(const struct shard *shard)
{
	return shard->log ? row_log_counts(shard->log)->wait_ns : 0;
}

static bool is_direct(const struct managed *store, uint64_t step)
{
	const struct managed_layout *layout = &store->space.layout;

	return !layout->segments && (!layout->slow_slots || (!store->learning.lookups_left &&
	                                                     step % SHARD_PROMOTION_STEPS));
}

/* Until then, `slots` has each lookup's row and `positions` its shard. */
static void sort_by_shard(const struct known_step *step, size_t count, size_t shards)
{
	team_sort_by_thread(step->positions, count, step->shard_starts, shards);
	for (size_t i = 0; i < count; i++)
		step->rows[step->positions[i]] = step->slots[i];
}

static void draw(const struct thread_state *self, uint64_t step)
{
	const struct managed *store = self->store;
	const struct row_space space = store->space;
	const struct stream_shape *shape = store->stream.shape;
	struct known_step *coming = known(self, step);
	const uint64_t first = step * shape->batch + self->samples.first,
		       shard_rows = managed_shard_rows(&space.layout);
	const uint64_t *items = self->drawn;
	size_t count = 0;

	coming->is_direct = is_direct(store, step);
	for (size_t t = 0; t < shape->table_count; t++) {
		uint64_t most = MAX(MANAGED_DRAW_LOOKUPS / shape->tables[t].bag, 1);

		for (uint64_t done = 0; done < self->samples.count; done += most) {
			struct stream_span span = { t, first + done,
				                    MIN(most, self->samples.count - done) };
			const size_t drawn = stream_items(&store->stream, span, self->drawn);

			for (size_t i = 0; coming->is_direct && i < drawn; i++)
				coming->rows[count + i] =
					(uint32_t)(shard_of(&space, items[i]) * shard_rows +
				                   shard_row_of(&space, items[i]));
			for (size_t i = 0; !coming->is_direct && i < drawn; i++) {
				coming->slots[count + i] = shard_row_of(&space, items[i]);
				coming->positions[count + i] = (uint32_t)shard_of(&space, items[i]);
			}
			count += drawn;
		}
	}
	if (!coming->is_direct)
		sort_by_shard(coming, count, space.layout.shards);
}

/* What one thread's part of a step asks of one shard. */
static struct shard_lookups asked(const struct managed *store, size_t thread, uint64_t step,
                                  const struct shard *shard)
{
	const struct known_step *source = known(store->threads[thread], step);
	size_t start = source->shard_starts[shard->index.shard];

	return (struct shard_lookups){ source->rows + start, source->slots + start,
		                       source->shard_starts[shard->index.shard + 1] - start };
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
				(struct timed){ row, !self->shard.index.entries[row].is_in_memory };
		}
		self->until_timed -= lookups.count;
		TRY(shard_want(&self->shard, step, lookups, err));
	}
	TRY(shard_end_wants(&self->shard, err));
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
			lookups.slots[i] = self->shard.index.entries[lookups.rows[i]].place;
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
		uint64_t ns = timer_read_ns(shard_locate(&self->shard, timed->row),
		                            store->request->read_bytes);

		histogram_add(access_ns, ns + (timed->was_absent ? due->wait_ns : 0), 1);
	}
	return 0;
}

/* The coming step's reads start before this step's are awaited, so that the drive never stands
 * idle. */
static int serve_shard(struct thread_state *self, uint64_t step, struct error *err)
{
	const uint64_t coming = step + self->store->space.layout.ahead;

	if (!known(self, coming)->is_direct)
		TRY(plan(self, coming, err));
	if (known(self, step)->is_direct)
		return 0;
	follow_moves(self, step);
	return receive(self, step, self->access_ns, err);
}

/* The step that take_back() is to draw. */
int managed_announce(struct store *base, uint64_t step, struct error *err)
{
	struct managed *store = base->state;

	return stream_seek(&store->stream, step + 1 + store->space.layout.ahead, err);
}

bool managed_gather(struct store *base, uint64_t step, struct loan *loan)
{
	struct managed *store = base->state;
	struct thread_state *self = store->threads[loan->thread];
	struct error err;

	self->access_ns = &loan->access_ns;
	self->due = known(self, step);
	self->lent = 0;
	if (self->due->is_direct && known(self, step + store->space.layout.ahead)->is_direct)
		return true;
	if (self->shard.space && !store->failure.has_failed)
		team_keep_failure(&store->failure, serve_shard(self, step, &err), &err);
#pragma omp barrier
	return !store->failure.has_failed;
}

static void lend_directly(struct thread_state *self, size_t count, void **places)
{
	const struct store_request *request = self->store->request;
	const struct row_space space = self->store->space;
	const uint64_t every = request->worker->job.workload.access_sample,
		       first_slow = space.layout.shards * space.layout.fast_slots;
	const uint32_t *rows = self->due->rows + self->lent;
	uint64_t fast_hits = 0;

	/* A loop that does nothing else keeps more of these misses in flight. */
	for (size_t i = 0; space.layout.slow_slots && i < count; i++)
		__builtin_prefetch(&space.entries[rows[i]]);
	/* With no slow tier no row ever moves, and its place in the index is its slot. */
	for (size_t i = 0; i < count; i++) {
		const uint32_t slot =
			space.layout.slow_slots ? space.entries[rows[i]].place : rows[i];

		places[i] = space.slots + slot * space.layout.row_bytes;
		fast_hits += slot < first_slow;
	}
	self->shard.counts.lookups += count;
	self->shard.counts.fast_hits += fast_hits;
	for (; every && self->until_timed < count; self->until_timed += every)
		histogram_add(self->access_ns,
		              timer_read_ns(places[self->until_timed], request->read_bytes), 1);
	self->until_timed -= count;
}

void managed_lend(const struct store *base, size_t thread, UNUSED const uint64_t *items,
                  size_t count, void **places)
{
	const struct managed *store = base->state;
	struct thread_state *self = store->threads[thread];
	const uint32_t *positions = self->due->positions + self->lent, *slots = self->due->slots;
	const uint64_t row_bytes = store->space.layout.row_bytes;
	char *first = store->space.slots;

	if (self->due->is_direct)
		lend_directly(self, count, places);
	else
		for (size_t i = 0; i < count; i++)
			places[i] = first + slots[positions[i]] * row_bytes;
	self->lent += count;
}

void managed_claim(const struct store *base, void **places, size_t count)
{
	const struct managed *store = base->state;
	const struct row_space *space = &store->space;

	for (size_t i = 0; i < count; i++) {
		uint64_t slot =
			(uint64_t)((char *)places[i] - space->slots) / space->layout.row_bytes;

		shard_claim(&store->threads[shard_of_slot(space, slot)]->shard, slot);
	}
}

/* No shard sees these rows before the next step. To draw them here saves that step a barrier. */
void managed_take_back(struct store *base, uint64_t step, size_t thread)
{
	const struct managed *store = base->state;

	draw(store->threads[thread], step + 1 + store->space.layout.ahead);
}

int managed_end_step(struct store *base, struct error *err)
{
	struct managed *store = base->state;

	publish_counts(store);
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
	return 0;
}

/* Waits for all I/O, so that a window's bytes are on the drive's counters too. */
void managed_count(struct store *base)
{
	struct managed *store = base->state;
	struct error err;

	team_keep_failure(&store->failure, team_run(await_log, store, &err), &err);
	publish_counts(store);
}

static int learn_step(void *context, size_t thread, struct error *err)
{
	const struct managed *store = context;
	struct thread_state *self = store->threads[thread];
	uint64_t step = store->first_unknown_step;

	draw(self, step);
#pragma omp barrier
	return self->shard.space && step < store->space.layout.ahead &&
	                       !known(self, step)->is_direct
	               ? plan(self, step, err)
	               : 0;
}

int managed_start(struct store *base, struct error *err)
{
	struct managed *store = base->state;

	TRY(stream_open_again(base->request->stream, true, &store->stream, err));
	for (; store->first_unknown_step <= store->space.layout.ahead;
	     store->first_unknown_step++) {
		TRY(stream_seek(&store->stream, store->first_unknown_step, err));
		TRY(team_run(learn_step, store, err));
	}
	TRY(team_run(await_log, store, err));
	publish_counts(store);
	return 0;
}
