#include "workloads/embedding/stream.h"

enum {
	KEY_SCATTER,
	KEY_DRAWS,
	KEY_DRIFT,
};

#define DRIFT_CLASSES_MAX 256
#define DRIFT_CLASS_ROWS_MIN 64

int stream_init(struct stream *stream, const struct embedding_spec *spec, struct error *err)
{
	*stream =
		(struct stream){ spec, xcalloc(spec->table_count, sizeof(*stream->tables)), NULL };
	for (size_t t = 0; t < spec->table_count; t++) {
		uint64_t key = random_at(random_at(spec->seed, PURPOSE_STREAM), t);

		stream->tables[t].key = random_at(key, KEY_DRAWS);
		stream->tables[t].drift_key = random_at(key, KEY_DRIFT);
		stream->tables[t].scatter =
			permutation_make(spec->tables[t].rows, random_at(key, KEY_SCATTER));
		if (spec->distribution == DISTRIBUTION_ZIPF)
			stream->tables[t].zipf = zipf_make(spec->tables[t].rows, spec->alpha);
	}
	if (spec->distribution != DISTRIBUTION_REUSE)
		return 0;
	stream->reuse = xcalloc(spec->table_count, sizeof(*stream->reuse));
	return reuse_plan(spec, stream->reuse, err);
}

void stream_free(struct stream *stream)
{
	free(stream->tables);
	free(stream->reuse);
	*stream = (struct stream){ 0 };
}

uint64_t stream_table_position(const struct stream *stream, size_t table, uint64_t position)
{
	const struct table *shape = &stream->spec->tables[table];
	uint64_t slot = position % stream->spec->sample_lookups;

	return position / stream->spec->sample_lookups * shape->bag +
	       MIN(slot - MIN(slot, shape->first_slot), shape->bag);
}

static uint64_t planned_rank(const struct reuse_table *plan, uint64_t lookup)
{
	const struct reuse_group *group = plan->groups;

	/* Counted, not searched: the answer is random, and a branch would mostly be mispredicted.
	 */
	for (size_t g = 1; g < REUSE_BINS; g++)
		group += lookup >= plan->groups[g].first_lookup;
	return group->first_rank + (uint32_t)(lookup - group->first_lookup) % (uint32_t)group->rows;
}

/*
 * Within a window, the plan's lookups come in a shuffled order, so every count is exact. Cold ranks
 * go through a shuffle of the window's own, which draws them anew without replacement. Returns how
 * many rows it made before the window ended.
 */
static size_t reuse_ranks(const struct stream *stream, size_t t, uint64_t first, size_t count,
                          uint64_t *ranks)
{
	const struct embedding_spec *spec = stream->spec;
	const struct table *table = &spec->tables[t];
	const struct reuse_table *plan = &stream->reuse[t];
	uint64_t position =
		first / table->bag * spec->sample_lookups + table->first_slot + first % table->bag;
	uint64_t window = position / spec->reuse_window,
		 key = random_at(stream->tables[t].key, window);
	uint64_t start = stream_table_position(stream, t, window * spec->reuse_window);
	uint64_t end = stream_table_position(stream, t, (window + 1) * spec->reuse_window);
	struct permutation order = permutation_make(end - start, random_at(key, 0));
	struct permutation roam =
		permutation_make(MAX(table->rows - plan->hot_rows, 1), random_at(key, 1));

	count = MIN(count, end - first);
	for (size_t i = 0; i < count; i++)
		ranks[i] = permutation_at(&order, first + i - start);
	for (size_t i = 0; i < count; i++) {
		/* Beyond the plan are the few lookups of a straddling sample: one more row each. */
		uint64_t rank = ranks[i] < plan->lookups
		                        ? planned_rank(plan, ranks[i])
		                        : (plan->rows + ranks[i] - plan->lookups) % table->rows;

		ranks[i] = rank < plan->hot_rows
		                   ? rank
		                   : plan->hot_rows + permutation_at(&roam, rank - plan->hot_rows);
	}
	return count;
}

/*
 * Ranks are dealt into classes, each as hot as the next. A class trades places within itself when
 * its turn comes, and the turns are spread evenly over the phases. So every phase has exactly the
 * distribution asked for, and any phase can be computed without those before it.
 */
static void drift_ranks(const struct stream *stream, size_t t, uint64_t first, size_t count,
                        uint64_t *ranks)
{
	const struct embedding_spec *spec = stream->spec;
	uint64_t rows = spec->tables[t].rows, key = stream->tables[t].drift_key;
	uint64_t classes = MAX(1, MIN(rows / DRIFT_CLASS_ROWS_MIN, DRIFT_CLASSES_MAX));
	uint64_t step_lookups = spec->batch * spec->tables[t].bag;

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

void stream_rows(const struct stream *stream, size_t table, uint64_t first, size_t count,
                 uint64_t *rows)
{
	const struct table_stream source = stream->tables[table];

	switch (stream->spec->distribution) {
	case DISTRIBUTION_UNIFORM:
		for (size_t i = 0; i < count; i++)
			rows[i] =
				random_below(random_at(source.key, first + i), source.scatter.size);
		return;
	case DISTRIBUTION_ZIPF:
		for (size_t i = 0; i < count; i++)
			rows[i] = zipf_rank(&source.zipf, random_at(source.key, first + i));
		break;
	case DISTRIBUTION_REUSE:
		for (size_t done = 0; done < count;)
			done += reuse_ranks(stream, table, first + done, count - done, rows + done);
		break;
	case DISTRIBUTION_TRACE:
		abort();
	}
	if (stream->spec->phase_steps)
		drift_ranks(stream, table, first, count, rows);
	for (size_t i = 0; i < count && !stream->spec->packed; i++)
		rows[i] = permutation_at(&source.scatter, rows[i]);
}
