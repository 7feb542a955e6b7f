#include "workloads/stores/hinter.h"

#include <stdatomic.h>

#include "workloads/helper.h"
#include "workloads/stores/hint_actions.h"
#include "workloads/stores/hint_plan.h"

#define TRAINERS_PER_THREAD 8

/* The distinct pages of a step that has been hinted, rising. */
struct hinted_step {
	uint64_t step, *pages;
	size_t count;
};

struct scout {
	struct hinter *hinter;
	pthread_t thread;
	struct replay replay; /* its own, as a log can only be read in order */
	uint64_t replayed, next, *rows;
	struct hinted_step queue[HINT_LEAD_MAX + 1];
	size_t oldest, queued;
};

struct hinter {
	struct hinter_request request;
	struct hint_target target;
	uint64_t ahead_ns, row_bytes;
	bool releases;
	_Atomic uint64_t
		*needed_until; /* for each page: the step after the last that is known to use it */
	_Atomic uint64_t hinted[2 * HINT_LEAD_MAX]; /* steps whose hints are all given, plus one */
	struct scout *scouts;
	size_t scout_count, started;
	uint64_t last_step_ns;

	pthread_mutex_t lock; /* over the rest */
	pthread_cond_t changed;
	uint64_t running;
	struct hint_pace pace;
	bool stops, has_failed;
	struct error failure;
};

static int by_value(const void *a, const void *b)
{
	uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;

	return (x > y) - (x < y);
}

static int list_pages(struct scout *scout, struct hinted_step *hinted, struct error *err)
{
	const struct hinter *hinter = scout->hinter;
	const struct hinter_request *request = &hinter->request;
	const struct batch batch = { request->stream, scout->replay.spec ? &scout->replay : NULL };
	uint64_t page = hinter->target.page_bytes, samples = batch.stream->spec->batch;
	size_t rows;

	for (; batch.replay && scout->replayed <= hinted->step; scout->replayed++)
		TRY(replay_next_batch(&scout->replay, err));
	rows = batch_all_rows(&batch, hinted->step * samples, samples, scout->rows);
	qsort(scout->rows, rows, sizeof(*scout->rows), by_value);
	hinted->pages = xcalloc(rows * (divide_up(hinter->row_bytes, page) + 1) + 1,
	                        sizeof(*hinted->pages));
	for (size_t i = 0; i < rows; i++) {
		uint64_t first = scout->rows[i] * hinter->row_bytes / page,
			 last = ((scout->rows[i] + 1) * hinter->row_bytes - 1) / page;

		if (hinted->count)
			first = MAX(first, hinted->pages[hinted->count - 1] + 1);
		if (first <= last && request->is_paged(request->context, scout->rows[i]))
			while (first <= last)
				hinted->pages[hinted->count++] = first++;
	}
	return 0;
}

/* A page that a step in sight has asked for already is not asked for again. */
static int look_ahead(struct scout *scout, uint64_t running, struct error *err)
{
	struct hinter *hinter = scout->hinter;
	struct hinted_step *hinted =
		&scout->queue[(scout->oldest + scout->queued++) % ARRAY_SIZE(scout->queue)];
	auto_free uint64_t *fresh = NULL;
	size_t count = 0;

	*hinted = (struct hinted_step){ scout->next };
	TRY(list_pages(scout, hinted, err));
	fresh = xcalloc(hinted->count + 1, sizeof(*fresh));
	for (size_t i = 0; i < hinted->count; i++) {
		_Atomic uint64_t *until = &hinter->needed_until[hinted->pages[i]];
		uint64_t before = *until;

		while (before <= hinted->step &&
		       !atomic_compare_exchange_weak(until, &before, hinted->step + 1))
			;
		if (before <= running)
			fresh[count++] = hinted->pages[i];
	}
	TRY(hint_fetch(&hinter->target, fresh, count, err));
	hinter->hinted[hinted->step % ARRAY_SIZE(hinter->hinted)] = hinted->step + 1;
	scout->next += hinter->scout_count;
	return 0;
}

static int release_oldest(struct scout *scout, struct error *err)
{
	const struct hinter *hinter = scout->hinter;
	struct hinted_step *hinted = &scout->queue[scout->oldest];
	auto_free uint64_t *pages = TAKE(hinted->pages);
	size_t count = 0;

	scout->oldest = (scout->oldest + 1) % ARRAY_SIZE(scout->queue);
	scout->queued--;
	for (size_t i = 0; hinter->releases && i < hinted->count; i++)
		if (hinter->needed_until[pages[i]] == hinted->step + 1)
			pages[count++] = pages[i];
	return hint_release(&hinter->target, pages, count, err);
}

static void *scout_run(void *argument)
{
	struct scout *scout = argument;
	struct hinter *hinter = scout->hinter;
	struct error err;

	pthread_mutex_lock(&hinter->lock);
	while (!hinter->stops && !hinter->has_failed) {
		uint64_t running = hinter->running, lead = hinter->pace.lead;
		bool is_done = scout->queued && scout->queue[scout->oldest].step < running;
		int result;

		scout->next = hint_catch_up(scout->next, hinter->scout_count, running, lead);
		if (!is_done && scout->next > running + lead) {
			pthread_cond_wait(&hinter->changed, &hinter->lock);
			continue;
		}
		pthread_mutex_unlock(&hinter->lock);
		result = is_done ? release_oldest(scout, &err) : look_ahead(scout, running, &err);
		pthread_mutex_lock(&hinter->lock);
		if (result < 0) {
			hinter->failure = err;
			hinter->has_failed = true;
		}
	}
	pthread_mutex_unlock(&hinter->lock);
	return NULL;
}

static int scout_start(struct hinter *hinter, const json_t *job, struct error *err)
{
	const struct embedding_spec *spec = hinter->request.stream->spec;
	struct scout *scout = &hinter->scouts[hinter->started];

	scout->hinter = hinter;
	scout->next = 1 + hinter->started;
	scout->rows = xcalloc(spec->batch * spec->sample_lookups, sizeof(*scout->rows));
	if (spec->distribution == DISTRIBUTION_TRACE)
		TRY(replay_open(&scout->replay, spec, doc_get(job, "workload"), err));
	TRY(helper_start(&scout->thread, job, scout_run, scout, err));
	hinter->started++;
	return 0;
}

int hinter_start(struct hinter **result, const struct hinter_request *request, struct error *err)
{
	const json_t *job = request->job, *options = doc_get(job, "mechanisms.hints");
	struct hinter *hinter = *result = xcalloc(1, sizeof(*hinter));
	uint64_t pages = divide_up(request->tables->bytes, page_size());

	*hinter = (struct hinter){
		*request,
		{ request->tables->data, page_size(), request->progress,
		  doc_flag(options, "move") ? xcalloc(pages, sizeof(uint16_t)) : NULL,
		  idset_from_json(doc_get(job, "fast_nodes")) },
		.ahead_ns = doc_count(options, "ahead_ns"),
		.row_bytes = request->tables->bytes / request->stream->spec->rows,
		.releases = doc_flag(options, "after_use"),
		.needed_until = xcalloc(pages, sizeof(uint64_t)),
		.scout_count = doc_count(options, "threads")
		                       ?: divide_up(doc_count(job, "workload.threads"),
		                                    TRAINERS_PER_THREAD),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
	};
	hinter->request.job = NULL;
	hinter->scouts = xcalloc(hinter->scout_count, sizeof(*hinter->scouts));
	while (hinter->started < hinter->scout_count)
		TRY(scout_start(hinter, job, err));
	return 0;
}

int hinter_step(struct hinter *hinter, uint64_t step, struct error *err)
{
	uint64_t now_ns = clock_now_ns();
	bool has_failed, is_hinted = hinter->hinted[step % ARRAY_SIZE(hinter->hinted)] == step + 1;

	pthread_mutex_lock(&hinter->lock);
	hinter->running = step;
	hinter->pace =
		step ? hint_pace_next(hinter->pace, now_ns - hinter->last_step_ns, hinter->ahead_ns)
		     : (struct hint_pace){ .lead = 1 };
	has_failed = hinter->has_failed;
	if (has_failed)
		*err = hinter->failure;
	pthread_mutex_unlock(&hinter->lock);
	pthread_cond_broadcast(&hinter->changed);
	hinter->last_step_ns = now_ns;
	hinter->target.progress->tallies[TALLY_HINT_STEPS]++;
	hinter->target.progress->tallies[TALLY_HINT_STEPS_ON_TIME] += is_hinted;
	return has_failed ? error_code(err) : 0;
}

void hinter_stop(struct hinter *hinter)
{
	if (!hinter)
		return;
	pthread_mutex_lock(&hinter->lock);
	hinter->stops = true;
	pthread_mutex_unlock(&hinter->lock);
	pthread_cond_broadcast(&hinter->changed);
	for (struct scout *scout = hinter->scouts; scout < hinter->scouts + hinter->started;
	     scout++) {
		pthread_join(scout->thread, NULL);
		for (size_t i = 0; i < ARRAY_SIZE(scout->queue); i++)
			free(scout->queue[i].pages);
		replay_close(&scout->replay);
		free(scout->rows);
	}
	hwloc_bitmap_free(hinter->target.fast_nodes);
	free((void *)hinter->target.origins);
	free((void *)hinter->needed_until);
	free(hinter->scouts);
	free(hinter);
}
