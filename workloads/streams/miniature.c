#include "workloads/streams/miniature.h"

#include "base/random.h"

#define SLICE_LOOKUPS 4096 /* of the miniature, where no reuse window sets a slice's length */

struct timed_lookup {
	uint64_t time; /* in the real stream's lookups */
	uint64_t item;
};

double miniature_period(const struct stream_shape *shape, const struct generator_spec *spec)
{
	return fmax(spec->distribution == DISTRIBUTION_REUSE ? (double)spec->reuse_window : 0,
	            (double)spec->phase_steps * (double)stream_step_lookups_max(shape));
}

int miniature_open(struct miniature *self, const struct stream_shape *shape,
                   const struct generator_spec *spec, double factor, struct error *err)
{
	*self = (struct miniature){ shape, factor, { shape->batch }, *spec };
	self->zipfs = xcalloc(shape->table_count, sizeof(*self->zipfs));
	for (size_t t = 0; t < shape->table_count; t++) {
		const struct stream_table *table = &shape->tables[t];

		stream_shape_add_table(&self->shape,
		                       (uint64_t)fmax(round((double)table->rows / factor), 1),
		                       table->bag);
		if (spec->distribution == DISTRIBUTION_ZIPF)
			self->zipfs[t] = zipf_make(table->rows, spec->alpha);
	}
	self->slice_lookups = (uint64_t)(MAX(SLICE_LOOKUPS, (double)shape->table_count) * factor);
	if (spec->distribution == DISTRIBUTION_REUSE) {
		self->slice_lookups = spec->reuse_window;
		self->plans = xcalloc(shape->table_count, sizeof(*self->plans));
		TRY(reuse_plan(shape, spec->reuse_shares.items, spec->reuse_window, self->plans,
		               err));
	}
	self->placing.distribution = DISTRIBUTION_UNIFORM;
	self->placer = (struct stream){ &generated_stream, &self->shape, &self->placing };
	return stream_open(&self->placer, err);
}

static uint64_t draw(struct miniature *self)
{
	return random_at(self->placing.seed, self->draws++);
}

/* Rounded up or down at random, so that the mean is right even where it is far below 1. */
static uint64_t draw_count(struct miniature *self, double mean)
{
	return (uint64_t)(mean + random_unit(draw(self)));
}

/* At a random time of the slice. */
static void add_lookup(struct miniature *self, size_t t, uint64_t real_rank)
{
	const struct stream_table *table = &self->shape.tables[t];
	uint64_t time =
		self->slices * self->slice_lookups + random_below(draw(self), self->slice_lookups);
	uint64_t row =
		(uint64_t)((unsigned __int128)real_rank * table->rows / self->real->tables[t].rows);

	generator_place_ranks(&self->placer, t, time / self->real->sample_lookups * table->bag, 1,
	                      &row);
	*APPEND(self->timed, self->lookups.count) =
		(struct timed_lookup){ time, table->first_item + row };
}

static void draw_independently(struct miniature *self, size_t t)
{
	const struct stream_table *table = &self->real->tables[t];
	double share = (double)table->bag / (double)self->real->sample_lookups;

	for (uint64_t left = draw_count(self, share * (double)self->slice_lookups / self->factor);
	     left; left--)
		add_lookup(self, t,
		           self->zipfs[t].size > 0 ? zipf_rank(&self->zipfs[t], draw(self))
		                                   : random_below(draw(self), table->rows));
}

/* Hot rows are the same in every window. Cold ones are drawn anew, and each has a burst of uses. */
static void draw_window(struct miniature *self, size_t t)
{
	const struct reuse_table *plan = &self->plans[t];
	const uint64_t rows = self->real->tables[t].rows;
	const uint64_t cold_rows =
		MAX((uint64_t)((double)(rows - plan->hot_rows) / self->factor), 1);
	const struct permutation roam = permutation_make(cold_rows, draw(self));
	uint64_t drawn = 0;

	for_each(group, plan->groups, REUSE_BINS) {
		bool is_hot = group->first_rank < plan->hot_rows;
		double mean = (double)(is_hot ? group->lookups : group->rows) / self->factor;

		for (uint64_t left = draw_count(self, mean); left; left--) {
			uint64_t rank = group->first_rank + random_below(draw(self), group->rows),
				 uses = 1;

			if (!is_hot) {
				double place =
					(double)permutation_at(&roam, drawn++ % cold_rows) + 0.5;

				rank = plan->hot_rows + (uint64_t)(place / (double)cold_rows *
				                                   (double)(rows - plan->hot_rows));
				uses = draw_count(self,
				                  (double)group->lookups / (double)group->rows);
			}
			while (uses--)
				add_lookup(self, t, rank);
		}
	}
}

void miniature_advance(struct miniature *self)
{
	struct stream_lookups *lookups = &self->lookups;

	lookups->count = 0;
	for (size_t t = 0; t < self->shape.table_count; t++)
		(self->plans ? draw_window : draw_independently)(self, t);
	if (lookups->count)
		qsort(self->timed, lookups->count, sizeof(*self->timed), compare_uint64);

	lookups->items =
		must(reallocarray(lookups->items, lookups->count + 1, sizeof(*lookups->items)));
	lookups->changes =
		must(reallocarray(lookups->changes, lookups->count + 1, sizeof(*lookups->changes)));
	for (size_t i = 0; i < lookups->count; i++) {
		lookups->items[i] = self->timed[i].item;
		lookups->changes[i] = random_unit(draw(self)) < self->real->update_ratio;
	}
	self->slices++;
}

void miniature_close(struct miniature *self)
{
	stream_close(&self->placer);
	free(self->shape.tables);
	free(self->zipfs);
	free(self->plans);
	free(self->timed);
	free(self->lookups.items);
	free(self->lookups.changes);
}
