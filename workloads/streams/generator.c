#include "workloads/streams/generator.h"

#include "base/alloc.h"
#include "base/random.h"
#include "workloads/streams/reuse.h"
#include "workloads/streams/zipf.h"

enum {
	KEY_SCATTER,
	KEY_DRAWS,
	KEY_DRIFT,
};

#define COLD_BLOCK 256
#define DRIFT_CLASSES_MAX 256
#define DRIFT_CLASS_ROWS_MIN 64

struct table_generator {
	uint64_t key, drift_key;
	struct permutation scatter; /* from rank to row, which spreads hot rows over pages */
	struct zipf zipf;
};

struct generator {
	const struct stream_shape *shape;
	const struct generator_spec *spec;
	struct table_generator *tables;
	struct reuse_table *reuse;
};

static int open_generator(struct stream *stream, struct error *err)
{
	const struct generator_spec *spec = stream->spec;
	const struct stream_shape *shape = stream->shape;
	struct generator *self = stream->state;

	*self = (struct generator){ shape, spec };
	TRY(alloc_array(&self->tables, shape->table_count, "workload.tables", err));
	for (size_t t = 0; t < shape->table_count; t++) {
		uint64_t key = random_at(random_at(spec->seed, GENERATOR_SEQUENCE), t);

		self->tables[t].key = random_at(key, KEY_DRAWS);
		self->tables[t].drift_key = random_at(key, KEY_DRIFT);
		self->tables[t].scatter =
			permutation_make(shape->tables[t].rows, random_at(key, KEY_SCATTER));
		if (spec->distribution == DISTRIBUTION_ZIPF)
			self->tables[t].zipf = zipf_make(shape->tables[t].rows, spec->alpha);
	}
	if (spec->distribution != DISTRIBUTION_REUSE)
		return 0;
	TRY(alloc_array(&self->reuse, shape->table_count, "workload.tables", err));
	return reuse_plan(shape, spec->reuse_shares.items, spec->reuse_window, self->reuse, err);
}

static void close_generator(struct stream *stream)
{
	struct generator *self = stream->state;

	free(self->tables);
	free(self->reuse);
}

static uint64_t planned_rank(const struct reuse_table *plan, uint64_t lookup)
{
	const struct reuse_group *group = plan->groups;

	_Static_assert(REUSE_BINS == 17, "the search takes 8, 4, 2 and 1 steps, and then the last");
	/* A binary search with no branch: the answer is random, so a branch would mostly be
	 * mispredicted. */
#pragma GCC unroll 4
	for (size_t half = (REUSE_BINS - 1) / 2; half; half /= 2)
		group += half & -(size_t)(lookup >= group[half].first_lookup);
	group += lookup >= group[1].first_lookup;
	return group->first_rank + (uint32_t)(lookup - group->first_lookup) % (uint32_t)group->rows;
}

/* They are picked out first, as a branch on each rank would often be mispredicted. */
static void shuffle_cold_ranks(const struct permutation *shuffle, uint64_t hot_rows,
                               uint64_t *ranks, size_t count)
{
	for (size_t first = 0; first < count; first += COLD_BLOCK) {
		uint64_t *cold[COLD_BLOCK];
		size_t found = 0;

		for (size_t i = first; i < MIN(first + COLD_BLOCK, count); i++) {
			cold[found] = &ranks[i];
			found += ranks[i] >= hot_rows;
		}
		for (size_t i = 0; i < found; i++)
			*cold[i] = hot_rows + permutation_at(shuffle, *cold[i] - hot_rows);
	}
}

/*
 * Within a window, the plan's lookups come in a shuffled order, so every count is exact. Cold ranks
 * go through a shuffle of the window's own, which draws them anew without replacement. Returns how
 * many rows it made before the window ended.
 */
static size_t reuse_ranks(const struct generator *self, size_t t, uint64_t first, size_t count,
                          uint64_t *ranks)
{
	const struct stream_shape *shape = self->shape;
	const struct stream_table *table = &shape->tables[t];
	const struct reuse_table *plan = &self->reuse[t];
	const uint64_t window_lookups = self->spec->reuse_window;
	uint64_t position =
		first / table->bag * shape->sample_lookups + table->first_slot + first % table->bag;
	uint64_t window = position / window_lookups, key = random_at(self->tables[t].key, window);
	uint64_t start = stream_table_position(shape, t, window * window_lookups);
	uint64_t end = stream_table_position(shape, t, (window + 1) * window_lookups);
	struct permutation order = permutation_make(end - start, random_at(key, 0));
	struct permutation roam =
		permutation_make(MAX(table->rows - plan->hot_rows, 1), random_at(key, 1));

	count = MIN(count, end - first);
	for (size_t i = 0; i < count; i++)
		ranks[i] = permutation_at(&order, first + i - start);
	for (size_t i = 0; i < count; i++) {
		/* Beyond the plan are the few lookups of a straddling sample: one more row each. */
		ranks[i] = ranks[i] < plan->lookups
		                   ? planned_rank(plan, ranks[i])
		                   : (plan->rows + ranks[i] - plan->lookups) % table->rows;
	}
	shuffle_cold_ranks(&roam, plan->hot_rows, ranks, count);
	return count;
}

/*
 * Ranks are dealt into classes, each as hot as the next. A class trades places within itself when
 * its turn comes, and the turns are spread evenly over the phases. So every phase has exactly the
 * distribution asked for, and any phase can be computed without those before it.
 */
static void drift_ranks(const struct generator *self, size_t t, uint64_t first, size_t count,
                        uint64_t *ranks)
{
	const struct generator_spec *spec = self->spec;
	uint64_t rows = self->shape->tables[t].rows, key = self->tables[t].drift_key;
	uint64_t classes = MAX(1, MIN(rows / DRIFT_CLASS_ROWS_MIN, DRIFT_CLASSES_MAX));
	uint64_t step_lookups = self->shape->batch * self->shape->tables[t].bag;

	for (size_t i = 0; i < count; i++) {
		uint64_t phase = (first + i) / step_lookups / spec->phase_steps,
			 group = ranks[i] % classes;
		uint64_t turns = (uint64_t)((double)phase * spec->drift +
		                            random_unit(key + group * RANDOM_GOLDEN));
		struct permutation places;

		if (!turns)
			continue;
		places = permutation_make(divide_up(rows - group, classes),
		                          random_at(random_at(key, group), turns));
		ranks[i] = permutation_at(&places, ranks[i] / classes) * classes + group;
	}
}

void generator_place_ranks(const struct stream *stream, size_t table, uint64_t first, size_t count,
                           uint64_t *ranks)
{
	const struct generator *self = stream->state;
	const struct permutation scatter = self->tables[table].scatter;

	if (self->spec->phase_steps)
		drift_ranks(self, table, first, count, ranks);
	for (size_t i = 0; i < count && self->spec->layout == HOT_SCATTERED; i++)
		ranks[i] = permutation_at(&scatter, ranks[i]);
}

/* `first` counts the lookups of this table alone. */
static void draw_rows(const struct stream *stream, size_t table, uint64_t first, size_t count,
                      uint64_t *rows)
{
	const struct generator *self = stream->state;
	const struct table_generator source = self->tables[table];

	switch (self->spec->distribution) {
	case DISTRIBUTION_UNIFORM:
		for (size_t i = 0; i < count; i++)
			rows[i] =
				random_below(random_at(source.key, first + i), source.scatter.size);
		return;
	case DISTRIBUTION_ZIPF:
		for (size_t i = 0; i < count; i++)
			rows[i] = random_at(source.key, first + i);
		zipf_ranks(&source.zipf, rows, count);
		break;
	case DISTRIBUTION_REUSE:
		for (size_t done = 0; done < count;)
			done += reuse_ranks(self, table, first + done, count - done, rows + done);
		break;
	case DISTRIBUTION_TRACE:
		abort();
	}
	generator_place_ranks(stream, table, first, count, rows);
}

static void generate(const struct stream *stream, struct stream_span span,
                     struct stream_lookups *lookups)
{
	const struct stream_table table = stream->shape->tables[span.table];
	const size_t count = span.samples * table.bag;
	uint64_t *items = lookups->items;

	lookups->count = count;
	lookups->position = span.first_sample * table.bag;
	stream_spread_changes(stream->shape, lookups);
	for (size_t i = 0; lookups->bags && i < span.samples; i++)
		lookups->bags[i] = (uint32_t)table.bag;
	if (!items)
		return;
	draw_rows(stream, span.table, lookups->position, count, items);
	for (size_t i = 0; table.first_item && i < count; i++)
		items[i] += table.first_item;
}

const struct stream_type generated_stream = { sizeof(struct generator), open_generator,
	                                      .read = generate, .close = close_generator };
