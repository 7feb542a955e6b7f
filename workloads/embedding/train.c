#include "workloads/embedding/train.h"

#include <omp.h>

#include "base/alloc.h"
#include "workloads/embedding/repeats.h"

#define CHUNK_LOOKUPS 2048
#define BATCH_PURPOSE "a thread's gradients (workload.batch)"

/* Of the lookups. With fewer early updates, finding the repeats costs more than it saves. */
#define EARLY_SHARE_MIN 0.2

/* Those of consecutive samples. */
struct lookups {
	void **rows;
	uint32_t *bags;    /* for each sample */
	bool *changes;     /* NULL if none do */
	bool *is_repeated; /* NULL if any may be */
};

/* One thread's buffers and counts. */
struct lane {
	struct loan loan;      /* a chunk of its lookups */
	struct lookups listed; /* all of them in a pass, if it updates early */
	struct repeats repeats;
	float *gradients;
	struct update *updates, *sorted; /* in sample order, and then by owner */
	size_t gradient_count, update_count;
	uint32_t *positions;  /* of each update in `sorted` */
	size_t *owner_starts; /* in `sorted`, and then its end */
	struct update *inbox; /* the updates that it is about to apply */
	uint64_t checksum, step_updates, early_updates;
};

static size_t gradient_floats(const struct trainer *trainer)
{
	return trainer->args.dim + (trainer->args.optimizer == OPTIMIZER_ADAGRAD);
}

static size_t owner_of(const float *row, size_t threads)
{
	return random_below((uintptr_t)row * RANDOM_GOLDEN, threads);
}

/* The pooling kernel prefetches beyond the last row. */
static void pad_rows(const struct trainer *trainer, void **rows, size_t count)
{
	for (size_t i = 0; count && i < trainer->spec->prefetch; i++)
		rows[count + i] = rows[count - 1];
}

/* Applies the gradient of one sample to some of its rows, and keeps the other updates for later. */
static void file_updates(const struct trainer *trainer, struct lane *lane, struct lookups bag,
                         size_t count, uint64_t output, float *pooled)
{
	size_t early = 0, late = 0;

	/* Without branches, which would often be mispredicted. What is not counted is overwritten.
	 */
	for (size_t i = 0; i < count; i++) {
		const bool must_wait = !bag.is_repeated || bag.is_repeated[i];

		lane->inbox[early] = lane->updates[lane->update_count + late] =
			(struct update){ bag.rows[i], pooled };
		early += bag.changes[i] & !must_wait;
		late += bag.changes[i] & must_wait;
	}
	if (!early && !late)
		return;
	trainer->kernels->gradient(
		&trainer->args, (float)(2 * random_unit(random_at(trainer->label_key, output)) - 1),
		pooled);
	if (early)
		trainer->kernels->update(&trainer->args, lane->inbox, early);
	lane->update_count += late;
	lane->gradient_count += late > 0;
	lane->step_updates += early + late;
	lane->early_updates += early;
}

/* Gives the lookups that follow the span's. */
static struct lookups forward(const struct trainer *trainer, struct lane *lane,
                              struct stream_span span, struct lookups next)
{
	const struct embedding_spec *spec = trainer->spec;
	const struct kernels *kernels = trainer->kernels;

	for (size_t sample = 0; sample < span.samples; sample++) {
		const size_t bag = *next.bags++;
		float *pooled = lane->gradients + lane->gradient_count * gradient_floats(trainer);
		uint64_t output =
			(span.first_sample + sample) * spec->shape.table_count + span.table;

		kernels->pool(&trainer->args, next.rows, bag, pooled);
		lane->checksum += random_at(random_mix(output),
		                            kernels->hash(&trainer->args, pooled, spec->dim));
		if (next.changes) {
			file_updates(trainer, lane, next, bag, output, pooled);
			next.changes += bag;
		}
		if (next.is_repeated)
			next.is_repeated += bag;
		next.rows += bag;
	}
	return next;
}

static struct stream_span own_span(const struct trainer *trainer, const struct lane *lane,
                                   size_t table, uint64_t step)
{
	return (struct stream_span){ table,
		                     step * trainer->spec->shape.batch + lane->loan.samples.first,
		                     lane->loan.samples.count };
}

/* Borrows the first rows of `rest`, and takes their samples off it. Gives the span of those. */
static struct stream_span borrow_chunk(const struct trainer *trainer, struct lane *lane,
                                       struct stream_span *rest)
{
	const uint64_t most = MAX(CHUNK_LOOKUPS / trainer->spec->shape.tables[rest->table].bag, 1);
	const struct stream_span chunk = { rest->table, rest->first_sample,
		                           MIN(most, rest->samples) };

	store_lend(trainer->store, chunk, &lane->loan);
	rest->first_sample += chunk.samples;
	rest->samples -= chunk.samples;
	return chunk;
}

static void forward_in_chunks(const struct trainer *trainer, struct lane *lane, size_t first_table,
                              size_t end_table, uint64_t step)
{
	const struct loan *loan = &lane->loan;

	for (size_t t = first_table; t < end_table; t++) {
		for (struct stream_span rest = own_span(trainer, lane, t, step); rest.samples;) {
			const struct stream_span chunk = borrow_chunk(trainer, lane, &rest);

			pad_rows(trainer, loan->places, loan->lookups.count);
			forward(trainer, lane, chunk,
			        (struct lookups){ loan->places, loan->lookups.bags,
			                          loan->lookups.changes });
		}
	}
}

/* All rows are borrowed before any is read, so that the repeated ones are known. */
static void forward_with_early_updates(const struct trainer *trainer, struct lane *lane,
                                       size_t first_table, size_t end_table, uint64_t step)
{
	const struct loan *loan = &lane->loan;
	struct lookups all = lane->listed;
	size_t count = 0, samples = 0;

	for (size_t t = first_table; t < end_table; t++) {
		for (struct stream_span rest = own_span(trainer, lane, t, step); rest.samples;) {
			const struct stream_span chunk = borrow_chunk(trainer, lane, &rest);

			memcpy(all.rows + count, loan->places,
			       loan->lookups.count * sizeof(*all.rows));
			memcpy(all.changes + count, loan->lookups.changes,
			       loan->lookups.count * sizeof(*all.changes));
			memcpy(all.bags + samples, loan->lookups.bags,
			       chunk.samples * sizeof(*all.bags));
			count += loan->lookups.count;
			samples += chunk.samples;
		}
	}
	pad_rows(trainer, all.rows, count);
	repeats_find(trainer->repeats, trainer->threads, loan->thread, all.rows, count,
	             all.is_repeated);
	for (size_t t = first_table; t < end_table; t++)
		all = forward(trainer, lane, own_span(trainer, lane, t, step), all);
}

static void sort_by_owner(const struct trainer *trainer, struct lane *lane)
{
	const size_t count = lane->update_count, threads = trainer->threads;

	for (size_t i = 0; i < count; i++)
		lane->positions[i] = (uint32_t)owner_of(lane->updates[i].row, threads);
	team_sort_by_thread(lane->positions, count, lane->owner_starts, threads);
	for (size_t i = 0; i < count; i++)
		lane->sorted[lane->positions[i]] = lane->updates[i];
}

static void apply_inbox(const struct trainer *trainer, struct lane *lane, size_t count)
{
	void **places = lane->loan.places;

	if (trainer->store->claims) {
		for (size_t i = 0; i < count; i++)
			places[i] = lane->inbox[i].row;
		store_claim(trainer->store, places, count);
		for (size_t i = 0; i < count; i++)
			lane->inbox[i].row = places[i];
	}
	trainer->kernels->update(&trainer->args, lane->inbox, count);
}

/* With many threads each has only a few updates for an owner. They are joined, so that prefetch
 * runs on across them. */
static void backward(const struct trainer *trainer, size_t owner)
{
	struct lane *own = trainer->lanes[owner];
	size_t count = 0;

	for_each(from, trainer->lanes, trainer->threads) {
		const struct update *sorted = (*from)->sorted;

		for (size_t i = (*from)->owner_starts[owner],
		            end = (*from)->owner_starts[owner + 1];
		     i < end; i++) {
			own->inbox[count++] = sorted[i];
			if (count == CHUNK_LOOKUPS) {
				apply_inbox(trainer, own, count);
				count = 0;
			}
		}
	}
	apply_inbox(trainer, own, count);
}

static void step_on_thread(const struct trainer *trainer, size_t thread, uint64_t step)
{
	struct lane *lane = trainer->lanes[thread];

	lane->step_updates = 0;
	if (!store_gather(trainer->store, step, &lane->loan))
		return;
	for (size_t pass = 0; pass < trainer->pass_count; pass++) {
		const size_t first = pass ? trainer->pass_ends[pass - 1] : 0,
			     end = trainer->pass_ends[pass];

		lane->gradient_count = lane->update_count = 0;
		if (trainer->updates_early)
			forward_with_early_updates(trainer, lane, first, end, step);
		else
			forward_in_chunks(trainer, lane, first, end, step);
		if (trainer->spec->shape.update_ratio == 0)
			continue;
		sort_by_owner(trainer, lane);
#pragma omp barrier
		backward(trainer, thread);
		if (pass + 1 < trainer->pass_count) {
#pragma omp barrier
		}
	}
	store_take_back(trainer->store, step, &lane->loan);
}

/* The first step decides for all, as steps of two kinds would show in the percentiles of their
 * times. */
static bool early_updates_paid(const struct trainer *trainer)
{
	uint64_t early = 0;

	for_each(lane, trainer->lanes, trainer->threads)
		early += (*lane)->early_updates;
	return (double)early >=
	       EARLY_SHARE_MIN * (double)stream_step_lookups_max(&trainer->spec->shape);
}

uint64_t trainer_step(struct trainer *trainer, uint64_t step)
{
	uint64_t updates = 0;

	/* Floored, because arithmetic on a subnormal would slow every later step. */
	trainer->beta1_power = fmax(trainer->beta1_power * (double)ADAM_BETA1, 1e-30);
	trainer->beta2_power = fmax(trainer->beta2_power * (double)ADAM_BETA2, 1e-30);
	trainer->args.adam_rate = LEARNING_RATE * (float)(sqrt(1 - trainer->beta2_power) /
	                                                  (1 - trainer->beta1_power));

#pragma omp parallel
	step_on_thread(trainer, (size_t)omp_get_thread_num(), step);
	/* Not a reduction, for which every thread would write one cache line. */
	for_each(lane, trainer->lanes, trainer->threads)
		updates += (*lane)->step_updates;
	if (step == 0)
		trainer->updates_early &= early_updates_paid(trainer);
	return updates;
}

static void plan_passes(struct trainer *trainer)
{
	const struct stream_shape *shape = &trainer->spec->shape;
	double budget = embedding_pass_bytes(trainer->spec);
	size_t tables = 0, lookups = 0, sample_bytes = 0;

	for (size_t t = 0; t < shape->table_count; t++) {
		const size_t table_bytes =
			embedding_sample_bytes(trainer->spec, t, trainer->threads);

		if (t == 0 || (double)((sample_bytes + table_bytes) * shape->batch) > budget) {
			(void)APPEND(trainer->pass_ends, trainer->pass_count);
			tables = lookups = sample_bytes = 0;
		}
		trainer->pass_ends[trainer->pass_count - 1] = t + 1;
		tables++;
		lookups += shape->tables[t].bag;
		sample_bytes += table_bytes;
		trainer->pass_tables_max = MAX(trainer->pass_tables_max, tables);
		trainer->pass_lookups_max = MAX(trainer->pass_lookups_max, lookups);
	}
}

static int open_listing(const struct trainer *trainer, struct lane *lane, struct error *err)
{
	const size_t samples = lane->loan.samples.count,
		     lookups = samples * trainer->pass_lookups_max;
	struct lookups *listed = &lane->listed;

	TRY(alloc_array(&listed->rows, lookups + trainer->spec->prefetch, BATCH_PURPOSE, err));
	TRY(alloc_array(&listed->bags, samples * trainer->pass_tables_max, BATCH_PURPOSE, err));
	TRY(alloc_array(&listed->changes, lookups, BATCH_PURPOSE, err));
	TRY(alloc_array(&listed->is_repeated, lookups, BATCH_PURPOSE, err));
	trainer->repeats[lane->loan.thread] = &lane->repeats;
	return repeats_open(&lane->repeats, lookups, trainer->threads, BATCH_PURPOSE, err);
}

/* Each from its own thread's arena, so that no two share a cache line. */
static int open_lane(void *context, size_t thread, struct error *err)
{
	const struct trainer *trainer = context;
	const struct embedding_spec *spec = trainer->spec;
	const size_t chunk = MAX(CHUNK_LOOKUPS, spec->shape.largest_bag);
	struct lane *lane = trainer->lanes[thread] = xcalloc(1, sizeof(*lane));
	size_t samples, lookups;

	loan_init(&lane->loan, trainer->store, thread, chunk + spec->prefetch);
	lane->owner_starts = xcalloc(trainer->threads + 1, sizeof(*lane->owner_starts));
	lane->inbox = xcalloc(chunk, sizeof(*lane->inbox));
	samples = spec->shape.update_ratio > 0 ? lane->loan.samples.count : 0;
	lookups = samples * trainer->pass_lookups_max;
	TRY(alloc_array(&lane->gradients,
	                (samples * trainer->pass_tables_max + 1) * gradient_floats(trainer),
	                BATCH_PURPOSE, err));
	TRY(alloc_array(&lane->updates, lookups, BATCH_PURPOSE, err));
	TRY(alloc_array(&lane->positions, lookups, BATCH_PURPOSE, err));
	TRY(alloc_array(&lane->sorted, lookups, BATCH_PURPOSE, err));
	return trainer->updates_early ? open_listing(trainer, lane, err) : 0;
}

int trainer_init(struct trainer *trainer, const struct embedding_spec *spec, struct store *store,
                 size_t threads, struct error *err)
{
	const uint64_t key = random_at(spec->generator.seed, SEQUENCE_DIRECTION);
	const size_t row_floats = embedding_row_floats(spec);
	float *direction = xcalloc(spec->dim, sizeof(*direction));
	uint32_t *hash_keys = xcalloc(row_floats, sizeof(*hash_keys));

	for (size_t d = 0; d < spec->dim; d++)
		direction[d] = (float)(2 * random_unit(random_at(key, d)) - 1);
	for (size_t d = 0; d < row_floats; d++)
		hash_keys[d] = (uint32_t)random_at(0, d) | 1;
	*trainer = (struct trainer){
		.spec = spec,
		.store = store,
		.threads = threads,
		.kernels = kernels_for(spec->isa),
		.args = { spec->dim, row_floats, spec->prefetch, spec->optimizer, direction,
		          hash_keys },
		.lanes = xcalloc(threads, sizeof(struct lane *)),
		.repeats = xcalloc(threads, sizeof(struct repeats *)),
		/* A store that must be told of each change takes them only from a row's owner. */
		.updates_early = !store->claims && embedding_may_update_early(spec, threads),
		.label_key = random_at(spec->generator.seed, SEQUENCE_LABELS),
		.beta1_power = 1,
		.beta2_power = 1,
	};
	plan_passes(trainer);
	return team_run(open_lane, trainer, err);
}

void trainer_drain(struct trainer *trainer, struct histogram *access_ns)
{
	for (size_t i = 0; i < trainer->threads; i++) {
		histogram_merge(access_ns, &trainer->lanes[i]->loan.access_ns);
		memset(&trainer->lanes[i]->loan.access_ns, 0, sizeof(*access_ns));
	}
}

uint64_t trainer_output_checksum(const struct trainer *trainer)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < trainer->threads; i++)
		sum += trainer->lanes[i]->checksum;
	return sum;
}

uint64_t trainer_rows_checksum(const void *context, uint64_t first_row, size_t count, void *data)
{
	const struct trainer *trainer = context;
	const size_t floats = trainer->args.row_floats;
	const float *row = data;
	uint64_t sum = 0;

	for (uint64_t number = first_row; number < first_row + count; number++, row += floats)
		sum += random_at(random_mix(~number),
		                 trainer->kernels->hash(&trainer->args, row, floats));
	return sum;
}

void trainer_free(struct trainer *trainer)
{
	for (size_t i = 0; i < trainer->threads; i++) {
		auto_free struct lane *lane = trainer->lanes[i];

		loan_free(&lane->loan);
		free(lane->listed.rows);
		free(lane->listed.bags);
		free(lane->listed.changes);
		free(lane->listed.is_repeated);
		repeats_free(&lane->repeats);
		free(lane->gradients);
		free(lane->positions);
		free(lane->updates);
		free(lane->sorted);
		free(lane->owner_starts);
		free(lane->inbox);
	}
	free(trainer->lanes);
	free(trainer->repeats);
	free(trainer->pass_ends);
	free((void *)trainer->args.direction);
	free((void *)trainer->args.hash_keys);
}
