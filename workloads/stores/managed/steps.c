#include "workloads/stores/managed/steps.h"

#include "base/alloc.h"
#include "workloads/threads/timer.h"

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
	*store->served.samples += shard->counts.lookups;
	*store->served.lookups[PLACE_FAST] += shard->counts.fast_hits;
	*store->served.lookups[PLACE_SLOW] +=
		shard->counts.lookups - shard->counts.fast_hits - shard->counts.misses;
	*store->served.lookups[PLACE_SSD] += shard->counts.misses;
	*store->tallies.copied_up_bytes += shard->counts.swaps * store->space.layout.row_bytes;
	*store->tallies.copied_down_bytes += shard->counts.swaps * store->space.layout.row_bytes;
	if (log)
		*store->tallies.read_batches +=
			divide_up(shard->counts.misses, store->space.layout.reads);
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
		uint64_t most = MAX(MANAGED_DRAW_LOOKUPS / shape->tables[t].bag, 1);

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

void managed_lend(const struct store *base, size_t thread, UNUSED const uint64_t *items,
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

void managed_claim(const struct store *base, void **places, size_t count)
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
void managed_take_back(struct store *base, uint64_t step, size_t thread)
{
	const struct managed *store = base->state;

	draw(store->threads[thread], step + 1 + store->space.layout.ahead);
}

int managed_end_step(struct store *base, struct error *err)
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
void managed_count(struct store *base)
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

int managed_start(struct store *base, struct error *err)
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
