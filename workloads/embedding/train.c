#include "workloads/embedding/train.h"

#include <omp.h>

#include "base/alloc.h"

#define CHUNK_LOOKUPS 2048
#define BATCH_PURPOSE "a thread's gradients (workload.batch)"

/* One thread's buffers and counts. */
struct lane {
	struct loan loan; /* a chunk of its lookups */
	float *gradients;
	struct update *updates, *sorted; /* in sample order, and then by owner */
	size_t gradient_count, update_count;
	size_t *owner_starts; /* in `sorted`, and then its end */
	struct update *inbox; /* a chunk of the updates to its own rows */
	uint64_t checksum, step_updates;
};

static size_t gradient_floats(const struct trainer *trainer)
{
	return trainer->args.dim + (trainer->args.optimizer == OPTIMIZER_ADAGRAD);
}

static size_t owner_of(const float *row, size_t threads)
{
	return random_below((uintptr_t)row * RANDOM_GOLDEN, threads);
}

static void forward_chunk(const struct trainer *trainer, struct lane *lane, struct stream_span span)
{
	const struct embedding_spec *spec = trainer->spec;
	const struct kernels *kernels = trainer->kernels;
	const struct stream_lookups *lookups = &lane->loan.lookups;
	const uint64_t labels = random_at(spec->generator.seed, SEQUENCE_LABELS);
	const bool *changes = lookups->changes;
	void **rows = lane->loan.places;

	store_lend(trainer->store, span, &lane->loan);
	for (size_t i = 0, count = lookups->count; count && i < spec->prefetch; i++)
		rows[count + i] = rows[count - 1];

	for (size_t sample = 0, first = 0; sample < span.samples; sample++) {
		const size_t bag = lookups->bags[sample], updates_before = lane->update_count;
		float *pooled = lane->gradients + lane->gradient_count * gradient_floats(trainer);
		uint64_t output =
			(span.first_sample + sample) * spec->shape.table_count + span.table;

		kernels->pool(&trainer->args, rows + first, bag, pooled);
		lane->checksum += random_at(random_mix(output),
		                            kernels->hash(&trainer->args, pooled, spec->dim));

		for (size_t i = first; changes && i < first + bag; i++)
			if (changes[i])
				lane->updates[lane->update_count++] =
					(struct update){ rows[i], pooled };
		first += bag;
		if (lane->update_count > updates_before) {
			kernels->gradient(&trainer->args,
			                  (float)(2 * random_unit(random_at(labels, output)) - 1),
			                  pooled);
			lane->gradient_count++;
		}
	}
}

static void forward_table(const struct trainer *trainer, struct lane *lane, size_t t, uint64_t step)
{
	const struct stream_shape *shape = &trainer->spec->shape;
	const uint64_t most = MAX(CHUNK_LOOKUPS / shape->tables[t].bag, 1);
	const uint64_t first = step * shape->batch + lane->loan.samples.first;
	const uint64_t end = first + lane->loan.samples.count;

	for (uint64_t sample = first; sample < end; sample += most)
		forward_chunk(trainer, lane,
		              (struct stream_span){ t, sample, MIN(most, end - sample) });
}

/* A counting sort, which keeps sample order within each owner. It fills each one's part from the
 * end. */
static void sort_by_owner(const struct trainer *trainer, struct lane *lane)
{
	const struct update *restrict updates = lane->updates;
	struct update *restrict sorted = lane->sorted;
	size_t *restrict starts = lane->owner_starts;
	const size_t count = lane->update_count, threads = trainer->threads;

	memset(starts, 0, (threads + 1) * sizeof(*starts));
	for (size_t i = 0; i < count; i++)
		starts[owner_of(updates[i].row, threads)]++;
	for (size_t owner = 0; owner < threads; owner++)
		starts[owner + 1] += starts[owner];
	for (size_t i = count; i-- > 0;)
		sorted[--starts[owner_of(updates[i].row, threads)]] = updates[i];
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
	for (size_t pass = 0, t = 0; pass < trainer->pass_count; pass++) {
		lane->gradient_count = lane->update_count = 0;
		for (; t < trainer->pass_ends[pass]; t++)
			forward_table(trainer, lane, t, step);
		if (trainer->spec->shape.update_ratio == 0)
			continue;
		sort_by_owner(trainer, lane);
		lane->step_updates += lane->update_count;
#pragma omp barrier
		backward(trainer, thread);
		if (pass + 1 < trainer->pass_count) {
#pragma omp barrier
		}
	}
	store_take_back(trainer->store, step, &lane->loan);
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
	return updates;
}

static void plan_passes(struct trainer *trainer)
{
	const struct stream_shape *shape = &trainer->spec->shape;
	double budget = embedding_pass_bytes(trainer->spec);
	size_t tables = 0, lookups = 0;

	for (size_t t = 0; t < shape->table_count; t++) {
		size_t bag = shape->tables[t].bag;
		size_t sample_bytes = (tables + 1) * gradient_floats(trainer) * sizeof(float) +
		                      (lookups + bag) * 2 * sizeof(struct update);

		if (t == 0 || (double)(sample_bytes * shape->batch) > budget) {
			(void)APPEND(trainer->pass_ends, trainer->pass_count);
			tables = lookups = 0;
		}
		trainer->pass_ends[trainer->pass_count - 1] = t + 1;
		tables++;
		lookups += bag;
		trainer->pass_tables_max = MAX(trainer->pass_tables_max, tables);
		trainer->pass_lookups_max = MAX(trainer->pass_lookups_max, lookups);
	}
}

/* Each from its own thread's arena, so that no two share a cache line. */
static int open_lane(void *context, size_t thread, struct error *err)
{
	const struct trainer *trainer = context;
	const struct embedding_spec *spec = trainer->spec;
	struct lane *lane = trainer->lanes[thread] = xcalloc(1, sizeof(*lane));
	size_t samples;

	loan_init(&lane->loan, trainer->store, thread,
	          MAX(CHUNK_LOOKUPS, spec->shape.largest_bag) + spec->prefetch);
	lane->owner_starts = xcalloc(trainer->threads + 1, sizeof(*lane->owner_starts));
	lane->inbox = xcalloc(CHUNK_LOOKUPS, sizeof(*lane->inbox));
	samples = spec->shape.update_ratio > 0 ? lane->loan.samples.count : 0;
	TRY(alloc_array(&lane->gradients,
	                (samples * trainer->pass_tables_max + 1) * gradient_floats(trainer),
	                BATCH_PURPOSE, err));
	TRY(alloc_array(&lane->updates, samples * trainer->pass_lookups_max, BATCH_PURPOSE, err));
	return alloc_array(&lane->sorted, samples * trainer->pass_lookups_max, BATCH_PURPOSE, err);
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
		free(lane->gradients);
		free(lane->updates);
		free(lane->sorted);
		free(lane->owner_starts);
		free(lane->inbox);
	}
	free(trainer->lanes);
	free(trainer->pass_ends);
	free((void *)trainer->args.direction);
	free((void *)trainer->args.hash_keys);
}
