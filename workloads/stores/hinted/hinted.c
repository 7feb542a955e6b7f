/*
 * Threads that run ahead of the workload, ask for the pages that coming steps will use, and release
 * each once no step in sight needs it. The workload never waits for them.
 */
#include <stdatomic.h>

#include "base/alloc.h"
#include "workloads/stores/hinted/hint_actions.h"
#include "workloads/stores/hinted/hint_plan.h"
#include "workloads/stores/hinted/parameters.h"
#include "workloads/stores/store.h"
#include "workloads/threads/helper.h"

#define WORKERS_PER_THREAD 8
#define PAGES_PURPOSE "the state of each page under hints (workload.size)"

/* The distinct pages of a step that has been hinted, rising. */
struct hinted_step {
	uint64_t step, *pages;
	size_t count;
};

struct hint_thread {
	struct hinter *hinter;
	pthread_t thread;
	struct stream stream;
	uint64_t next, *items;
	struct hinted_step queue[HINT_LEAD_MAX + 1];
	size_t oldest, queued;
};

struct hinter {
	const struct store *store;
	struct hints_parameters parameters;
	struct hint_target target;
	/* For each page: the step after the last that is known to use it. */
	_Atomic uint64_t *needed_until;
	_Atomic uint64_t hinted[2 * HINT_LEAD_MAX]; /* steps whose hints are all given, plus one */
	struct hint_thread *threads;
	size_t thread_count;
	uint64_t last_step_ns;
	_Atomic uint64_t *steps, *steps_on_time;

	pthread_mutex_t lock; /* over the rest */
	pthread_cond_t changed;
	uint64_t running;
	struct hint_pace pace;
	bool stops;
	struct team_failure failure;
};

static int list_pages(struct hint_thread *self, struct hinted_step *hinted, struct error *err)
{
	const struct store *store = self->hinter->store;
	const uint64_t page = self->hinter->target.page_bytes, bytes = store->request->item_bytes;
	const uint64_t batch = self->stream.shape->batch;
	size_t count;

	TRY(stream_seek(&self->stream, hinted->step, err));
	count = stream_all_items(&self->stream, hinted->step * batch, batch, self->items);
	qsort(self->items, count, sizeof(*self->items), compare_uint64);
	TRY(alloc_array(&hinted->pages, count * (divide_up(bytes, page) + 1), HINT_STEP_PURPOSE,
	                err));
	for_each(item, self->items, count) {
		uint64_t first = *item * bytes / page, last = ((*item + 1) * bytes - 1) / page;

		if (hinted->count)
			first = MAX(first, hinted->pages[hinted->count - 1] + 1);
		if (first <= last && !store_shields(store->below, *item))
			while (first <= last)
				hinted->pages[hinted->count++] = first++;
	}
	return 0;
}

/* A page that a step in sight has asked for already is not asked for again. */
static int look_ahead(struct hint_thread *self, uint64_t running, struct error *err)
{
	struct hinter *hinter = self->hinter;
	struct hinted_step *hinted =
		&self->queue[(self->oldest + self->queued++) % ARRAY_SIZE(self->queue)];
	auto_free uint64_t *fresh = NULL;
	size_t count = 0;

	*hinted = (struct hinted_step){ self->next };
	TRY(list_pages(self, hinted, err));
	TRY(alloc_array(&fresh, hinted->count, HINT_STEP_PURPOSE, err));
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
	self->next += hinter->thread_count;
	return 0;
}

static int release_oldest(struct hint_thread *self, struct error *err)
{
	const struct hinter *hinter = self->hinter;
	struct hinted_step *hinted = &self->queue[self->oldest];
	auto_free uint64_t *pages = TAKE(hinted->pages);
	size_t count = 0;

	self->oldest = (self->oldest + 1) % ARRAY_SIZE(self->queue);
	self->queued--;
	for (size_t i = 0; hinter->parameters.after_use && i < hinted->count; i++)
		if (hinter->needed_until[pages[i]] == hinted->step + 1)
			pages[count++] = pages[i];
	return hint_release(&hinter->target, pages, count, err);
}

static void *run_thread(void *argument)
{
	struct hint_thread *self = argument;
	struct hinter *hinter = self->hinter;
	struct error err;

	pthread_mutex_lock(&hinter->lock);
	while (!hinter->stops && !hinter->failure.has_failed) {
		uint64_t running = hinter->running, lead = hinter->pace.lead;
		bool is_done = self->queued && self->queue[self->oldest].step < running;
		int result;

		self->next = hint_catch_up(self->next, hinter->thread_count, running, lead);
		if (!is_done && self->next > running + lead) {
			pthread_cond_wait(&hinter->changed, &hinter->lock);
			continue;
		}
		pthread_mutex_unlock(&hinter->lock);
		result = is_done ? release_oldest(self, &err) : look_ahead(self, running, &err);
		pthread_mutex_lock(&hinter->lock);
		team_keep_failure(&hinter->failure, result, &err);
	}
	pthread_mutex_unlock(&hinter->lock);
	return NULL;
}

static int open_hints(struct store *store, const json_t *options, UNUSED struct error *err)
{
	const struct worker *worker = store->request->worker;
	struct hinter *hinter = store->state;

	schema_read(&hints_parameters_schema, options, &hinter->parameters);
	hinter->store = store;
	hinter->thread_count =
		hinter->parameters.threads
			?: divide_up(worker->job.workload.threads, WORKERS_PER_THREAD);
	hinter->steps = workload_tally(worker->progress, "hint_steps");
	hinter->steps_on_time = workload_tally(worker->progress, "hint_steps_on_time");
	hinter->target = (struct hint_target){
		.data = store->memory.data,
		.page_bytes = page_size(),
		.progress = worker->progress,
		.ahead_bytes = workload_tally(worker->progress, "hint_ahead_bytes"),
		.cold_bytes = workload_tally(worker->progress, "hint_cold_bytes"),
		.fast_nodes = worker->job.fast_nodes,
	};
	pthread_mutex_init(&hinter->lock, NULL);
	pthread_cond_init(&hinter->changed, NULL);
	return 0;
}

static int start(struct store *store, struct error *err)
{
	const struct store_request *request = store->request;
	const uint64_t pages = divide_up(store->memory.bytes, page_size());
	struct hinter *hinter = store->state;

	if (hinter->parameters.move)
		TRY(alloc_array(&hinter->target.origins, pages, PAGES_PURPOSE, err));
	TRY(alloc_array(&hinter->needed_until, pages, PAGES_PURPOSE, err));
	TRY(alloc_array(&hinter->threads, hinter->thread_count, "hint_threads", err));
	for_each(self, hinter->threads, hinter->thread_count) {
		self->hinter = hinter;
		self->next = 1 + (uint64_t)(self - hinter->threads);
		TRY(alloc_array(&self->items, stream_step_lookups_max(request->stream->shape),
		                HINT_STEP_PURPOSE, err));
		TRY(stream_open_again(request->stream, false, &self->stream, err));
		TRY(helper_start(&self->thread, &request->worker->job, run_thread, self, err));
	}
	return 0;
}

/* It fails if one of the threads has. */
static int announce(struct store *store, uint64_t step, struct error *err)
{
	struct hinter *hinter = store->state;
	uint64_t now_ns = clock_now_ns();
	bool is_hinted = hinter->hinted[step % ARRAY_SIZE(hinter->hinted)] == step + 1;
	int result;

	pthread_mutex_lock(&hinter->lock);
	hinter->running = step;
	hinter->pace = step ? hint_pace_next(hinter->pace, now_ns - hinter->last_step_ns,
	                                     hinter->parameters.ahead_ns)
	                    : (struct hint_pace){ .lead = 1 };
	result = team_check(&hinter->failure, err);
	pthread_mutex_unlock(&hinter->lock);
	pthread_cond_broadcast(&hinter->changed);
	hinter->last_step_ns = now_ns;
	++*hinter->steps;
	*hinter->steps_on_time += is_hinted;
	return result;
}

static int stop(struct store *store, UNUSED struct error *err)
{
	struct hinter *hinter = store->state;

	pthread_mutex_lock(&hinter->lock);
	hinter->stops = true;
	pthread_mutex_unlock(&hinter->lock);
	pthread_cond_broadcast(&hinter->changed);
	for_each(self, hinter->threads, hinter->thread_count) {
		pthread_join(self->thread, NULL);
		for_each(hinted, self->queue, ARRAY_SIZE(self->queue))
			free(hinted->pages);
		stream_close(&self->stream);
		free(self->items);
	}
	free((void *)hinter->target.origins);
	free((void *)hinter->needed_until);
	free(hinter->threads);
	return 0;
}

const struct store_type hints_store = {
	.level = STORE_LEVEL_TOP,
	.state_size = sizeof(struct hinter),
	.open = open_hints,
	.start = start,
	.announce = announce,
	.stop = stop,
};
