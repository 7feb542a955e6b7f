#include "workloads/placement/heat.h"

#define ROWS_FOLLOWED_MAX 32768
#define PAGES_FOLLOWED_MAX 262144
#define PIECE_LOOKUPS 4096

/* In uses of the average row, or of a row that is used once if the average is less. */
#define HOT_USES 8
#define WARM_USES 0.5

/* What a replay has counted. */
struct replay {
	struct heat *heat;
	struct stream stream;
	struct heat_steps steps;
	uint64_t page_bytes; /* or a row's, if that is larger */
	_Atomic uint64_t lookups, hot_set_lookups;
};

static void follow(struct followed *followed, uint64_t all, uint64_t most)
{
	*followed = (struct followed){ all, all };
	while (followed->groups > most)
		followed->groups = divide_up(all, UINT64_C(1) << ++followed->shift);
	followed->uses = xcalloc(followed->groups, sizeof(*followed->uses));
}

static uint64_t member_of(const struct followed *followed, uint64_t group)
{
	uint64_t first = group << followed->shift;

	return first + random_below(random_at(0, group),
	                            MIN(UINT64_C(1) << followed->shift, followed->all - first));
}

static void note_use(const struct followed *followed, uint64_t member)
{
	uint64_t group = member >> followed->shift;

	if (followed->uses && member == member_of(followed, group))
		followed->uses[group]++;
}

int heat_locate_rows(struct heat *heat, const struct store *store, struct locator *locator,
                     struct error *err)
{
	follow(&heat->rows, heat->request->stream->shape->items, ROWS_FOLLOWED_MAX);
	heat->places = xcalloc(heat->rows.groups, sizeof(*heat->places));
	for (uint64_t first = 0; first < heat->rows.groups; first += LOCATOR_BATCH) {
		size_t count = MIN(heat->rows.groups - first, LOCATOR_BATCH);
		uint64_t items[LOCATOR_BATCH] = { 0 };

		for (size_t i = 0; i < count; i++)
			items[i] = member_of(&heat->rows, first + i);
		TRY(locator_find(locator, store, items, count, heat->places + first, err));
	}
	return 0;
}

static bool has_rows_outside_fast(const struct heat *heat)
{
	for_each(place, heat->places, heat->rows.groups)
		if (*place != PLACE_FAST && *place != PLACE_UNKNOWN)
			return true;
	return false;
}

/* Samples are counted from the start of step 0. They may span steps only if the stream allows. */
static void count_samples(struct replay *replay, uint64_t first, uint64_t samples)
{
	const struct stream_shape *shape = replay->stream.shape;
	const struct heat *heat = replay->heat;
	const uint64_t most = MAX(PIECE_LOOKUPS / shape->sample_lookups, 1);
	const bool is_of_hot_set = first >= replay->steps.first_hot * shape->batch;

#pragma omp parallel
	{
		auto_free uint64_t *items = xcalloc(most * shape->sample_lookups, sizeof(*items));

#pragma omp for schedule(dynamic, 4)
		for (uint64_t done = 0; done < samples; done += most) {
			size_t count = stream_all_items(&replay->stream, first + done,
			                                MIN(most, samples - done), items);

			for_each(item, items, count) {
				note_use(&heat->pages,
				         *item * heat->request->item_bytes / replay->page_bytes);
				if (is_of_hot_set)
					note_use(&heat->rows, *item);
			}
			replay->lookups += count;
			replay->hot_set_lookups += is_of_hot_set ? count : 0;
			heat->request->worker->progress->pulses++;
		}
	}
}

static int count_steps(struct replay *replay, uint64_t first, uint64_t end, struct error *err)
{
	const uint64_t batch = replay->stream.shape->batch;

	if (!stream_is_sequential(&replay->stream)) {
		count_samples(replay, first * batch, (end - first) * batch);
		return 0;
	}
	for (uint64_t step = replay->stream.steps_read; step < end; step++) {
		TRY(stream_seek(&replay->stream, step, err));
		replay->heat->request->worker->progress->pulses++;
		if (step >= first)
			count_samples(replay, step * batch, batch);
	}
	return 0;
}

/*
 * One page can have a tenth of all lookups, and a sample would miss it. So this counts the lookups
 * of the coldest pages, which do not fit, and takes them from the whole.
 */
static double best_share(const struct followed *pages, double fitting_share, uint64_t lookups)
{
	double left_out = (1 - fitting_share) * (double)pages->groups, missed = 0;

	qsort((void *)pages->uses, pages->groups, sizeof(*pages->uses), compare_uint64);
	for (size_t i = 0; (double)i < left_out; i++)
		missed += (double)pages->uses[i] * fmin(left_out - (double)i, 1);
	return fmax(1 - missed * (double)pages->all / (double)pages->groups / (double)lookups, 0);
}

/* For the same reason, the hot rows' lookups are what the others leave. */
static void classify_rows(const struct heat *heat, uint64_t lookups, struct row_class *classes)
{
	const struct followed *rows = &heat->rows;
	const double average = (double)lookups / (double)rows->all, unit = fmax(average, 1);
	double located[HEAT_COUNT] = { 0 };

	for (size_t i = 0; i < rows->groups; i++) {
		double uses = (double)rows->uses[i];
		enum row_heat level = uses >= HOT_USES * unit    ? HEAT_HOT
		                      : uses >= WARM_USES * unit ? HEAT_WARM
		                                                 : HEAT_COLD;

		classes[level].row_share += 1 / (double)rows->groups;
		classes[level].lookup_share += uses / average / (double)rows->groups;
		if (heat->places[i] != PLACE_UNKNOWN) {
			classes[level].place_shares[heat->places[i]]++;
			located[level]++;
		}
	}
	classes[HEAT_HOT].lookup_share =
		fmax(1 - classes[HEAT_WARM].lookup_share - classes[HEAT_COLD].lookup_share, 0);
	for (enum row_heat level = 0; level < HEAT_COUNT; level++) {
		classes[level].heat = level;
		for_each(share, classes[level].place_shares, PLACE_COUNT)
			*share /= located[level];
	}
}

static void replay_free(struct replay *replay)
{
	stream_close(&replay->stream);
}

int heat_count(struct heat *heat, struct heat_steps steps, struct placement_facts *facts,
               struct error *err)
{
	const struct store_request *request = heat->request;
	const struct job *job = &request->worker->job;
	const uint64_t table_bytes = request->stream->shape->items * request->item_bytes;
	const double fitting_share =
		(double)(job->fast_bytes + job->accelerator_bytes) / (double)table_bytes;
	CLEANUP(replay_free)
	struct replay replay = { heat, .steps = steps,
		                 .page_bytes = MAX(page_size(), request->item_bytes) };

	facts->best_fast_share = 1;
	if (fitting_share >= 1 && !has_rows_outside_fast(heat))
		return 0;
	follow(&heat->pages, divide_up(table_bytes, replay.page_bytes), PAGES_FOLLOWED_MAX);
	TRY(stream_open_again(request->stream, false, &replay.stream, err));
	TRY(count_steps(&replay, steps.first, steps.first_hot, err));
	TRY(count_steps(&replay, steps.first_hot, steps.end, err));
	facts->best_fast_share =
		replay.lookups ? best_share(&heat->pages, fitting_share, replay.lookups) : NAN;
	facts->pages_one_in = UINT64_C(1) << heat->pages.shift;
	if (has_rows_outside_fast(heat) && replay.hot_set_lookups) {
		facts->classes = xcalloc(facts->class_count = HEAT_COUNT, sizeof(*facts->classes));
		classify_rows(heat, replay.hot_set_lookups, facts->classes);
	}
	return 0;
}

void heat_free(struct heat *heat)
{
	free((void *)heat->rows.uses);
	free((void *)heat->pages.uses);
	free(heat->places);
}
