#include "workloads/embedding/train.h"

#include <omp.h>

#include "workloads/team.h"
#include "workloads/timer.h"

#define CHUNK_LOOKUPS 2048

/* One thread's buffers and counts. */
struct lane {
	uint64_t first_sample, samples; /* its part of every batch */
	uint64_t *indices;              /* a chunk of lookups, as row numbers */
	float **rows;                   /* the same, as addresses */
	uint64_t *staged;               /* all its rows of a step, if there is an accelerator */
	float *gradients;
	struct update *updates, *sorted; /* in sample order, and then by owner */
	size_t gradient_count, update_count;
	size_t *owner_ends;
	uint64_t checksum;
	struct histogram access_ns;
};

static size_t gradient_floats(const struct trainer *trainer)
{
	return trainer->args.dim + (trainer->args.optimizer == OPTIMIZER_ADAGRAD);
}

static size_t owner_of(const struct trainer *trainer, const float *row)
{
	return random_below((uintptr_t)row * RANDOM_GOLDEN, trainer->threads);
}

static void time_access(const struct trainer *trainer, struct lane *lane, const float *row)
{
	histogram_add(&lane->access_ns, timer_read_ns(row, trainer->args.dim * sizeof(float)), 1);
}

/* Finds a chunk's rows. The sampled ones are timed before anything could have prefetched them. */
static void locate_chunk(const struct trainer *trainer, struct lane *lane, size_t t,
                         uint64_t first_sample, uint64_t samples)
{
	uint64_t every = trainer->access_sample,
		 first = batch_position(&trainer->batch, t, first_sample);
	struct managed *managed = trainer->store->managed;
	/* A managed store has drawn the rows already. */
	size_t count =
		managed && !trainer->batch.replay
			? samples * trainer->batch.stream->spec->tables[t].bag
			: batch_rows(&trainer->batch, t, first_sample, samples, lane->indices);

	if (managed)
		managed_locate(managed, (size_t)omp_get_thread_num(), count, lane->rows);
	else
		store_locate(trainer->store, lane->indices, count, lane->rows);
	for (size_t i = 0; count && i < trainer->prefetch; i++)
		lane->rows[count + i] = lane->rows[count - 1];
	if (trainer->store->cache || managed)
		return;
	/* Offset by table, so that their samples do not all fall in the same step. */
	for (uint64_t i = every - 1 - (first + random_mix(t) % every) % every; i < count;
	     i += every)
		time_access(trainer, lane, lane->rows[i]);
}

/* Brings the step's rows into the accelerator. Accesses are timed first, or none would miss. */
static void stage(const struct trainer *trainer, struct lane *lane, uint64_t step)
{
	const struct store *store = trainer->store;
	const uint64_t row_bytes = store->row_floats * sizeof(float),
		       every = trainer->access_sample;
	size_t count = batch_all_rows(&trainer->batch,
	                              step * trainer->batch.stream->spec->batch +
	                                      lane->first_sample,
	                              lane->samples, lane->staged),
	       missing;
	_Atomic uint64_t *tallies = store->progress->tallies;
	struct cache_traffic traffic;

	/* From a new place each step, so that every table has its turn. */
	for (uint64_t i = random_below(random_at(lane->first_sample, step), every); i < count;
	     i += every) {
		store_locate(store, &lane->staged[i], 1, lane->rows);
		time_access(trainer, lane, lane->rows[0]);
	}
	missing = row_cache_keep(store->cache, step, lane->staged, count);
#pragma omp barrier
	traffic = row_cache_admit(store->cache, step, lane->staged, missing);
	tallies[TALLY_CACHE_LOOKUPS] += count;
	tallies[TALLY_CACHE_HITS] += count - traffic.fills - traffic.bypasses;
	tallies[TALLY_CACHE_FILL_BYTES] += (traffic.fills + traffic.bypasses) * row_bytes;
	tallies[TALLY_CACHE_WRITEBACK_BYTES] += traffic.writebacks * row_bytes;
#pragma omp barrier
}

static void forward_table(const struct trainer *trainer, struct lane *lane, size_t t, uint64_t step)
{
	const struct embedding_spec *spec = trainer->batch.stream->spec;
	const struct kernels *kernels = trainer->kernels;
	const struct replay *replay = trainer->batch.replay;
	const uint64_t bag = spec->tables[t].bag, chunk_samples = MAX(CHUNK_LOOKUPS / bag, 1);
	const uint64_t ratio = batch_update_ratio(spec);
	const uint64_t labels = random_at(spec->seed, PURPOSE_LABELS);
	const uint64_t first = step * spec->batch + lane->first_sample, end = first + lane->samples;
	float *const *rows = lane->rows;

	for (uint64_t sample = first, chunk_end = first; sample < end; sample++) {
		size_t count = replay ? replay->bags[replay_index(replay, t, sample)] : bag;
		uint64_t position = batch_position(&trainer->batch, t, sample);
		float *pooled = lane->gradients + lane->gradient_count * gradient_floats(trainer);
		uint64_t output = sample * spec->table_count + t;
		size_t updates_before = lane->update_count;

		if (sample == chunk_end) {
			chunk_end = MIN(sample + chunk_samples, end);
			locate_chunk(trainer, lane, t, sample, chunk_end - sample);
			rows = lane->rows;
		}
		kernels->pool(&trainer->args, rows, count, pooled);
		lane->checksum += random_at(random_mix(output),
		                            kernels->hash(&trainer->args, pooled, spec->dim));

		for (size_t i = 0; ratio && i < count; i++)
			if (batch_is_updated(position + i, ratio))
				lane->updates[lane->update_count++] =
					(struct update){ rows[i], pooled };
		rows += count;
		if (lane->update_count > updates_before) {
			kernels->gradient(&trainer->args,
			                  (float)(2 * random_unit(random_at(labels, output)) - 1),
			                  pooled);
			lane->gradient_count++;
		}
	}
}

/* A counting sort, which keeps sample order within each owner. */
static void sort_by_owner(const struct trainer *trainer, struct lane *lane)
{
	size_t *next = lane->owner_ends, start = 0;

	memset(next, 0, trainer->threads * sizeof(*next));
	for (size_t i = 0; i < lane->update_count; i++)
		next[owner_of(trainer, lane->updates[i].row)]++;
	for (size_t owner = 0; owner < trainer->threads; owner++) {
		size_t count = next[owner];

		next[owner] = start;
		start += count;
	}
	for (size_t i = 0; i < lane->update_count; i++)
		lane->sorted[next[owner_of(trainer, lane->updates[i].row)]++] = lane->updates[i];
}

static void backward(const struct trainer *trainer, size_t owner)
{
	for (size_t from = 0; from < trainer->threads; from++) {
		const struct lane *lane = trainer->lanes[from];
		size_t start = owner ? lane->owner_ends[owner - 1] : 0;

		for (size_t i = start;
		     store_redirects(trainer->store) && i < lane->owner_ends[owner]; i++)
			lane->sorted[i].row = store_claim(trainer->store, lane->sorted[i].row);
		trainer->kernels->update(&trainer->args, lane->sorted + start,
		                         lane->owner_ends[owner] - start);
	}
}

static uint64_t step_on_thread(const struct trainer *trainer, size_t thread, uint64_t step)
{
	struct lane *lane = trainer->lanes[thread];
	struct managed *managed = trainer->store->managed;
	uint64_t updates = 0;

	if (trainer->store->cache)
		stage(trainer, lane, step);
	if (managed && !managed_stage(managed, thread, step, &lane->access_ns))
		return 0;
	for (size_t pass = 0, t = 0; pass < trainer->pass_count; pass++) {
		lane->gradient_count = lane->update_count = 0;
		for (; t < trainer->pass_ends[pass]; t++)
			forward_table(trainer, lane, t, step);
		if (trainer->batch.stream->spec->update_ratio == 0)
			continue;
		sort_by_owner(trainer, lane);
		updates += lane->update_count;
#pragma omp barrier
		backward(trainer, thread);
		if (pass + 1 < trainer->pass_count) {
#pragma omp barrier
		}
	}
	if (managed)
		managed_look_ahead(managed, thread, step);
	return updates;
}

uint64_t trainer_step(struct trainer *trainer, uint64_t step)
{
	uint64_t updates = 0;

	/* Floored, because arithmetic on a subnormal would slow every later step. */
	trainer->beta1_power = fmax(trainer->beta1_power * (double)ADAM_BETA1, 1e-30);
	trainer->beta2_power = fmax(trainer->beta2_power * (double)ADAM_BETA2, 1e-30);
	trainer->args.adam_rate = LEARNING_RATE * (float)(sqrt(1 - trainer->beta2_power) /
	                                                  (1 - trainer->beta1_power));

#pragma omp parallel reduction(+ : updates)
	updates += step_on_thread(trainer, (size_t)omp_get_thread_num(), step);
	return updates;
}

/* The most that one sample needs in any pass. */
struct pass_size {
	size_t tables, lookups, bag;
};

static struct pass_size plan_passes(struct trainer *trainer)
{
	const struct embedding_spec *spec = trainer->batch.stream->spec;
	double budget = embedding_pass_bytes(spec);
	struct pass_size most = { 0 }, pass = { 0 };

	for (size_t t = 0; t < spec->table_count; t++) {
		size_t bag = spec->tables[t].bag;
		size_t sample_bytes = (pass.tables + 1) * gradient_floats(trainer) * sizeof(float) +
		                      (pass.lookups + bag) * 2 * sizeof(struct update);

		if (t == 0 || (double)(sample_bytes * spec->batch) > budget) {
			(void)APPEND(trainer->pass_ends, trainer->pass_count);
			pass = (struct pass_size){ 0 };
		}
		trainer->pass_ends[trainer->pass_count - 1] = t + 1;
		pass.tables++;
		pass.lookups += bag;
		most = (struct pass_size){ MAX(most.tables, pass.tables),
			                   MAX(most.lookups, pass.lookups), MAX(most.bag, bag) };
	}
	return most;
}

static struct lane *lane_new(const struct trainer *trainer, size_t thread, struct pass_size most)
{
	const struct embedding_spec *spec = trainer->batch.stream->spec;
	struct lane *lane = xcalloc(1, sizeof(*lane));
	size_t chunk = MAX(CHUNK_LOOKUPS, most.bag), kept;

	lane->first_sample = team_part_start(spec->batch, trainer->threads, thread);
	lane->samples =
		team_part_start(spec->batch, trainer->threads, thread + 1) - lane->first_sample;
	kept = spec->update_ratio > 0 ? lane->samples : 0;
	lane->indices = xcalloc(chunk, sizeof(*lane->indices));
	lane->rows = xcalloc(chunk + trainer->prefetch, sizeof(*lane->rows));
	if (trainer->store->cache)
		lane->staged = xcalloc(lane->samples * spec->sample_lookups, sizeof(*lane->staged));
	lane->gradients =
		xcalloc((kept * most.tables + 1) * gradient_floats(trainer), sizeof(float));
	lane->updates = xcalloc(kept * most.lookups, sizeof(*lane->updates));
	lane->sorted = xcalloc(kept * most.lookups, sizeof(*lane->sorted));
	lane->owner_ends = xcalloc(trainer->threads, sizeof(*lane->owner_ends));
	return lane;
}

void trainer_init(struct trainer *trainer)
{
	const struct embedding_spec *spec = trainer->batch.stream->spec;
	size_t row_floats = embedding_row_floats(spec->dim, spec->optimizer);
	float *direction = xcalloc(spec->dim, sizeof(*direction));
	uint32_t *hash_keys = xcalloc(row_floats, sizeof(*hash_keys));
	struct pass_size most;

	for (size_t d = 0; d < spec->dim; d++)
		direction[d] = (float)(2 * random_unit(random_at(
						   random_at(spec->seed, PURPOSE_DIRECTION), d)) -
		                       1);
	for (size_t d = 0; d < row_floats; d++)
		hash_keys[d] = (uint32_t)random_at(0, d) | 1;
	trainer->args = (struct kernel_args){
		spec->dim, row_floats, trainer->prefetch, spec->optimizer, direction, hash_keys, 0
	};
	trainer->beta1_power = trainer->beta2_power = 1;

	most = plan_passes(trainer);
	trainer->lanes = xcalloc(trainer->threads, sizeof(*trainer->lanes));
	/* Each from its own thread's arena, so that no two share a cache line. */
#pragma omp parallel
	trainer->lanes[omp_get_thread_num()] =
		lane_new(trainer, (size_t)omp_get_thread_num(), most);
}

void trainer_drain(struct trainer *trainer, struct histogram *access_ns)
{
	for (size_t i = 0; i < trainer->threads; i++) {
		histogram_merge(access_ns, &trainer->lanes[i]->access_ns);
		memset(&trainer->lanes[i]->access_ns, 0, sizeof(*access_ns));
	}
}

uint64_t trainer_output_checksum(const struct trainer *trainer)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < trainer->threads; i++)
		sum += trainer->lanes[i]->checksum;
	return sum;
}

void trainer_free(struct trainer *trainer)
{
	for (size_t i = 0; i < trainer->threads; i++) {
		auto_free struct lane *lane = trainer->lanes[i];

		free(lane->indices);
		free(lane->rows);
		free(lane->staged);
		free(lane->gradients);
		free(lane->updates);
		free(lane->sorted);
		free(lane->owner_ends);
	}
	free(trainer->lanes);
	free(trainer->pass_ends);
	free((void *)trainer->args.direction);
	free((void *)trainer->args.hash_keys);
}
