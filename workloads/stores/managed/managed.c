#include "workloads/stores/managed/managed.h"

#include <omp.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "base/units.h"
#include "sys/kfile.h"
#include "sys/memory/pages.h"
#include "workloads/embedding/contents.h"
#include "workloads/team.h"
#include "workloads/timer.h"

#define DRAW_LOOKUPS 2048
#define REPORT_BYTES MIB
#define HUGE_INDEX_BYTES (16 * MIB)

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

struct desk {
	uint64_t first_sample, samples; /* its part of every batch */
	struct known_step *steps;
	const struct known_step *due;
	size_t located;
	uint64_t *drawn;

	struct shard shard; /* if there is one with its number */
	uint64_t until_timed, unreported_bytes, sum;
	struct managed *store;
};

struct managed {
	struct row_space space;
	struct paged_store index;
	const struct embedding_spec *spec;
	struct batch batch;
	struct replay replay; /* a reader of its own, ahead of the trainer's */
	struct workload_progress *progress;
	size_t threads;
	uint64_t access_sample, memory_bytes;
	struct desk **desks;

	const struct kernels *kernels; /* for the checksum */
	const struct kernel_args *args;
	_Atomic bool has_failed;
	struct error failure;
};

static struct known_step *known(const struct managed *store, const struct desk *desk, uint64_t step)
{
	return &desk->steps[step % (store->space.layout.ahead + 1)];
}

static void keep_failure(struct managed *store, int result, const struct error *err)
{
	if (result < 0 && !atomic_exchange(&store->has_failed, true))
		store->failure = *err;
}

int managed_check(struct managed *store, struct error *err)
{
	if (!store->has_failed)
		return 0;
	*err = store->failure;
	return error_code(err);
}

static void publish_counts(const struct managed *store, struct shard *shard)
{
	_Atomic uint64_t *tallies = store->progress->tallies;
	struct row_log_counts *log = shard->log ? row_log_counts(shard->log) : NULL;

	tallies[TALLY_STORE_LOOKUPS] += shard->counts.lookups;
	tallies[TALLY_STORE_FAST_HITS] += shard->counts.fast_hits;
	tallies[TALLY_STORE_MISSES] += shard->counts.misses;
	tallies[TALLY_COPIED_UP_BYTES] += shard->counts.swaps * store->space.layout.row_bytes;
	tallies[TALLY_COPIED_DOWN_BYTES] += shard->counts.swaps * store->space.layout.row_bytes;
	shard->counts = (struct shard_counts){ 0 };
	if (!log)
		return;
	tallies[TALLY_STORE_READ_BYTES] += log->read_bytes;
	tallies[TALLY_STORE_WRITE_BYTES] += log->write_bytes;
	tallies[TALLY_STORE_CLEANED_BYTES] += log->cleaned_bytes;
	tallies[TALLY_STORE_WAIT_NS] += log->wait_ns / store->space.layout.shards;
	*log = (struct row_log_counts){ 0 };
}

static uint64_t waited_ns(const struct shard *shard)
{
	return shard->log ? row_log_counts(shard->log)->wait_ns : 0;
}

static void draw(const struct managed *store, struct desk *desk, uint64_t step)
{
	const struct embedding_spec *spec = store->spec;
	const struct known_step *coming = known(store, desk, step);
	uint32_t *rows = coming->positions;
	size_t *next = coming->shard_ends, count = 0, start = 0;

	memset(next, 0, store->space.layout.shards * sizeof(*next));
	for (size_t t = 0; t < spec->table_count; t++) {
		uint64_t most = MAX(DRAW_LOOKUPS / spec->tables[t].bag, 1);

		for (uint64_t done = 0; done < desk->samples; done += most) {
			size_t drawn = batch_rows(&store->batch, t,
			                          step * spec->batch + desk->first_sample + done,
			                          MIN(most, desk->samples - done), desk->drawn);

			for (size_t i = 0; i < drawn; i++) {
				rows[count++] = (uint32_t)desk->drawn[i];
				next[shard_of(&store->space, desk->drawn[i])]++;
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
	const struct known_step *source = known(store, store->desks[thread], step);
	size_t start = shard->id ? source->shard_ends[shard->id - 1] : 0;

	return (struct shard_lookups){ source->rows + start, source->slots + start,
		                       source->shard_ends[shard->id] - start };
}

static int plan(const struct managed *store, struct desk *desk, uint64_t step, struct error *err)
{
	struct known_step *coming = known(store, desk, step);
	uint64_t before_ns = waited_ns(&desk->shard);

	coming->timed_count = 0;
	coming->moves = desk->shard.moves;
	for (size_t from = 0; from < store->threads; from++) {
		struct shard_lookups lookups = asked(store, from, step, &desk->shard);

		for (; desk->until_timed < lookups.count;
		     desk->until_timed += store->access_sample) {
			uint32_t row = lookups.rows[desk->until_timed];

			*APPEND(coming->timed, coming->timed_count) =
				(struct timed){ row, store->space.entries[row].slot == NOWHERE };
		}
		desk->until_timed -= lookups.count;
		TRY(shard_want(&desk->shard, step, lookups, err));
	}
	coming->wait_ns = waited_ns(&desk->shard) - before_ns;
	return 0;
}

static void follow_moves(const struct managed *store, const struct desk *desk, uint64_t step)
{
	for (size_t from = 0;
	     from < store->threads && known(store, desk, step)->moves != desk->shard.moves;
	     from++) {
		struct shard_lookups lookups = asked(store, from, step, &desk->shard);

		for (size_t i = 0; i < lookups.count; i++)
			lookups.slots[i] = store->space.entries[lookups.rows[i]].slot;
	}
}

/* A row that had to be read is charged all the time that its shard waited for that step's rows. */
static int receive(const struct managed *store, struct desk *desk, uint64_t step,
                   struct histogram *access_ns, struct error *err)
{
	struct known_step *due = known(store, desk, step);
	uint64_t before_ns = waited_ns(&desk->shard);

	TRY(shard_await(&desk->shard, step, err));
	due->wait_ns += waited_ns(&desk->shard) - before_ns;
	for (const struct timed *timed = due->timed; timed < due->timed + due->timed_count; timed++)
		histogram_add(access_ns,
		              timer_read_ns(shard_locate(&store->space, timed->row),
		                            store->spec->dim * sizeof(float)) +
		                      (timed->was_absent ? due->wait_ns : 0),
		              1);
	return 0;
}

bool managed_stage(struct managed *store, size_t thread, uint64_t step, struct histogram *access_ns)
{
	struct desk *desk = store->desks[thread];
	uint64_t ahead = store->space.layout.ahead;
	struct error err;

	if (desk->shard.space && !store->has_failed) {
		keep_failure(store, ahead ? receive(store, desk, step, access_ns, &err) ?: plan(store, desk, step + ahead, &err)
		                          : plan(store, desk, step, &err) ?: receive(store, desk, step, access_ns, &err), &err);
		follow_moves(store, desk, step);
		publish_counts(store, &desk->shard);
	}
	desk->due = known(store, desk, step);
	desk->located = 0;
#pragma omp barrier
	return !store->has_failed;
}

void managed_locate(struct managed *store, size_t thread, size_t count, float **places)
{
	struct desk *desk = store->desks[thread];
	const uint32_t *positions = desk->due->positions + desk->located, *slots = desk->due->slots;
	const uint64_t row_bytes = store->space.layout.row_bytes;
	char *first = store->space.slots;

	for (size_t i = 0; i < count; i++)
		places[i] = (float *)(first + slots[positions[i]] * row_bytes);
	desk->located += count;
}

void managed_claim(const struct managed *store, const float *place)
{
	const struct row_space *space = &store->space;
	uint32_t row;

	if (!space->layout.segments)
		return;
	row = space->row_in[(uint64_t)((const char *)place - space->slots) /
	                    space->layout.row_bytes];
	shard_claim(&store->desks[shard_of(space, row)]->shard, row);
}

/* No shard sees these rows before the next step. To draw them now saves that step a barrier. */
void managed_look_ahead(struct managed *store, size_t thread, uint64_t step)
{
	draw(store, store->desks[thread], step + 1 + store->space.layout.ahead);
}

int managed_begin_step(struct managed *store, struct error *err)
{
	return store->batch.replay ? replay_next_batch(&store->replay, err) : 0;
}

int managed_start(struct managed *store, const struct stream *stream, const json_t *job,
                  struct error *err)
{
	store->batch.stream = stream;
	if (store->spec->distribution == DISTRIBUTION_TRACE) {
		store->batch.replay = &store->replay;
		TRY(replay_open(&store->replay, store->spec, doc_get(job, "workload"), err));
		store->replay.log.file.uncached = true;
	}
	for (uint64_t step = 0; step <= store->space.layout.ahead; step++) {
		TRY(managed_begin_step(store, err));
#pragma omp parallel
		{
			struct desk *desk = store->desks[omp_get_thread_num()];
			struct error own;

			draw(store, desk, step);
#pragma omp barrier
			if (desk->shard.space && step < store->space.layout.ahead)
				keep_failure(store, plan(store, desk, step, &own), &own);
		}
		TRY(managed_check(store, err));
	}
	managed_hold(store);
	return managed_check(store, err);
}

void managed_hold(struct managed *store)
{
#pragma omp parallel
	{
		struct shard *shard = &store->desks[omp_get_thread_num()]->shard;
		struct error err;

		if (shard->log && !store->has_failed) {
			keep_failure(store, row_log_await(shard->log, NULL, &err), &err);
			row_log_counts(shard->log)->wait_ns = 0;
			publish_counts(store, shard);
		}
	}
}

static void count_swept(struct desk *desk)
{
	desk->unreported_bytes += desk->store->space.layout.row_bytes;
	if (desk->unreported_bytes < REPORT_BYTES)
		return;
	desk->store->progress->swept_bytes += desk->unreported_bytes;
	desk->unreported_bytes = 0;
}

static void make_row(void *context, uint64_t row, void *data)
{
	struct desk *desk = context;

	contents_fill_row(desk->store->spec, row, data);
	count_swept(desk);
}

static void add_row(void *context, uint64_t row, void *data)
{
	struct desk *desk = context;

	desk->sum += contents_row_checksum(desk->store->kernels, desk->store->args, row, data);
	count_swept(desk);
}

int managed_add_checksum(struct managed *store, const struct kernels *kernels,
                         const struct kernel_args *args, uint64_t *checksum, struct error *err)
{
	store->kernels = kernels;
	store->args = args;
#pragma omp parallel
	{
		struct desk *desk = store->desks[omp_get_thread_num()];
		struct error own;

		if (desk->shard.space && !store->has_failed)
			keep_failure(store, shard_scan(&desk->shard, add_row, desk, &own), &own);
	}
	for (size_t i = 0; i < store->threads; i++)
		*checksum += store->desks[i]->sum;
	return managed_check(store, err);
}

static struct desk *desk_new(struct managed *store, size_t thread)
{
	const struct embedding_spec *spec = store->spec;
	struct desk *desk = xcalloc(1, sizeof(*desk));
	uint64_t bag = DRAW_LOOKUPS, lookups;

	desk->store = store;
	desk->first_sample = team_part_start(spec->batch, store->threads, thread);
	desk->samples =
		team_part_start(spec->batch, store->threads, thread + 1) - desk->first_sample;
	desk->steps = xcalloc(store->space.layout.ahead + 1, sizeof(*desk->steps));
	lookups = desk->samples * spec->sample_lookups;
	for (size_t i = 0; i <= store->space.layout.ahead; i++)
		desk->steps[i] =
			(struct known_step){ xcalloc(lookups, sizeof(uint32_t)),
			                     xcalloc(lookups, sizeof(uint32_t)),
			                     xcalloc(store->space.layout.shards, sizeof(size_t)),
			                     xcalloc(lookups, sizeof(uint32_t)) };
	for (size_t t = 0; t < spec->table_count; t++)
		bag = MAX(bag, spec->tables[t].bag);
	desk->drawn = xcalloc(bag, sizeof(*desk->drawn));
	return desk;
}

/* With no slow nodes nothing needs binding, so a container that forbids it does no harm. */
static int bind_to_tiers(const struct managed *store, const struct paged_store *slots,
                         const json_t *job, struct error *err)
{
	const struct managed_layout *layout = &store->space.layout;
	auto_bitmap hwloc_bitmap_t fast = idset_from_json(doc_get(job, "fast_nodes"));
	auto_bitmap hwloc_bitmap_t slow = idset_from_json(doc_get(job, "slow_nodes"));
	uint64_t border =
		roundup(layout->shards * layout->fast_slots * layout->row_bytes, page_size());

	if (hwloc_bitmap_iszero(slow))
		return 0;
	TRY(pages_place(store->index.data, store->index.bytes, PAGES_BIND, fast, err));
	TRY(pages_place(slots->data, border, PAGES_BIND, fast, err));
	return border < slots->bytes ? pages_place(store->space.slots + border,
	                                           slots->bytes - border, PAGES_BIND, slow, err)
	                             : 0;
}

int managed_open(struct managed **store, const struct embedding_spec *spec, const json_t *job,
                 struct workload_progress *progress, struct paged_store *slots, struct error *err)
{
	const struct managed_layout layout = managed_layout_from_json(doc_get(job, "managed"));
	enum huge_pages huge_pages = paged_huge_pages(doc_get(job, "workload"));
	struct managed *self = *store = xcalloc(1, sizeof(*self));

	*self = (struct managed){ { layout },
		                  .spec = spec,
		                  .progress = progress,
		                  .threads = doc_count(job, "workload.threads"),
		                  .access_sample = doc_count(job, "workload.access_sample"),
		                  .memory_bytes = doc_count(job, "fast_bytes") +
		                                  doc_count(job, "slow_bytes") };
	TRY(paged_store_open(slots, managed_slots(&layout) * layout.row_bytes, huge_pages, NULL,
	                     err));
	TRY(paged_store_open(&self->index,
	                     layout.rows * sizeof(struct row_entry) +
	                             managed_slots(&layout) * sizeof(uint32_t),
	                     HUGE_PAGES_SYSTEM, NULL, err));
	/* Every lookup goes to a random place in it. It may fail, as the kernel need not have any.
	 */
	if (self->index.bytes >= HUGE_INDEX_BYTES)
		madvise(self->index.data, self->index.bytes, MADV_HUGEPAGE);
	self->space.slots = slots->data;
	self->space.entries = self->index.data;
	self->space.row_in = (uint32_t *)(self->space.entries + layout.rows);
	TRY(bind_to_tiers(self, slots, job, err));
	/* A limit on the size of files is then an error with a message, like a full disk. */
	signal(SIGXFSZ, SIG_IGN);

	self->desks = xcalloc(self->threads, sizeof(struct desk *));
#pragma omp parallel
	{
		size_t thread = (size_t)omp_get_thread_num();
		struct desk *desk = self->desks[thread] = desk_new(self, thread);
		struct error own;

		if (thread < layout.shards)
			keep_failure(self,
			             shard_open(&desk->shard, &self->space, thread,
			                        doc_text(job, "ssd"), make_row, desk, &own),
			             &own);
	}
	progress->tallies[TALLY_STORE_SLOTS] = managed_slots(&layout);
	progress->tallies[TALLY_STORE_LOG_BYTES] = managed_log_bytes(&layout);
	return managed_check(self, err);
}

static void describe(const struct managed *store, json_t *facts)
{
	int refusal = 0;
	double peak_bytes = kfile_field("", "VmHWM:", "/proc/self/status") * KIB;

	doc_set_number(facts, "peak_bytes", peak_bytes);
	if (peak_bytes > (double)store->memory_bytes)
		doc_set_text(facts, "invalid", "the worker used %s, and its tiers have %s",
		             units_bytes(peak_bytes).text,
		             units_bytes((double)store->memory_bytes).text);
	for (size_t i = 0; store->space.layout.segments && i < store->space.layout.shards; i++)
		refusal = refusal ?: disk_ring_refusal(row_log_disk(store->desks[i]->shard.log));
	if (refusal)
		doc_set_text(doc_object(facts, "flags"), "no_io_uring",
		             "io_uring was refused (%s), so rows were read one at a time, and none "
		             "during a step; see 'tierbench doctor'",
		             strerror(refusal));
}

void managed_close(struct managed *store, json_t *facts)
{
	describe(store, facts);
	for (size_t i = 0; i < store->threads; i++) {
		auto_free struct desk *desk = store->desks[i];

		shard_close(&desk->shard);
		for (size_t s = 0; s <= store->space.layout.ahead; s++) {
			free(desk->steps[s].rows);
			free(desk->steps[s].slots);
			free(desk->steps[s].shard_ends);
			free(desk->steps[s].positions);
			free(desk->steps[s].timed);
		}
		free(desk->steps);
		free(desk->drawn);
	}
	replay_close(&store->replay);
	paged_store_close(&store->index);
	free(store->desks);
	free(store);
}
