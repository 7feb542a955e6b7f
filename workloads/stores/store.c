#include "workloads/stores/store.h"

#include "model/mechanism_list.h"
#include "workloads/threads/timer.h"

#define NOT_A_STORE(name)
#define DECLARE(name) extern const struct store_type name##_store;
#define ROW(name) { #name, &name##_store },

/* No policy turns these two on: the first is the default, and the second is a tier. */
extern const struct store_type paged_store, accelerator_store;
MECHANISM_LIST(NOT_A_STORE, DECLARE)

static const struct {
	const char *name;
	const struct store_type *type;
} optional_stores[] = { MECHANISM_LIST(NOT_A_STORE, ROW) };

#define for_each_store(item, top)                                                                  \
	for (__typeof__(*(top)) *(item) = (top); (item); (item) = (item)->below)

static int push(struct store **top, const struct store_type *type,
                const struct store_request *request, const json_t *options, struct error *err)
{
	struct store *below = *top, *store = xcalloc(1, sizeof(*store));

	if (below)
		*store = *below;
	store->type = type;
	store->request = request;
	store->below = below;
	store->state = xcalloc(1, type->state_size ?: 1);
	store->gathers |= type->gather != NULL;
	store->claims |= type->claim != NULL;
	*top = store;
	return type->open ? type->open(store, options, err) : 0;
}

static int push_level(struct store **top, enum store_level level,
                      const struct store_request *request, struct error *err)
{
	const struct job *job = &request->worker->job;

	for_each(row, optional_stores, ARRAY_SIZE(optional_stores)) {
		const json_t *options = json_object_get(job->controllers, row->name);

		if (options && row->type->level == level)
			TRY(push(top, row->type, request, options, err));
	}
	if (!*top)
		return push(top, &paged_store, request, NULL, err);
	if (level == accelerator_store.level && job->accelerator_bytes)
		return push(top, &accelerator_store, request, NULL, err);
	return 0;
}

static int fill_upwards(struct store *store, struct error *err)
{
	if (store->below)
		TRY(fill_upwards(store->below, err));
	return store->type->fill ? store->type->fill(store, err) : 0;
}

static int start_upwards(struct store *store, struct error *err)
{
	if (store->below)
		TRY(start_upwards(store->below, err));
	return store->type->start ? store->type->start(store, err) : 0;
}

int store_open(struct store **top, const struct store_request *request, struct error *err)
{
	*top = NULL;
	for (enum store_level level = STORE_LEVEL_BOTTOM; level < STORE_LEVELS; level++)
		TRY(push_level(top, level, request, err));
	TRY(fill_upwards(*top, err));
	region_describe(&(*top)->memory, request->worker);
	return start_upwards(*top, err);
}

void store_count(struct store *top)
{
	for_each_store(store, top)
		if (store->type->count)
			store->type->count(store);
}

int store_release(struct store *top, struct item_visitor checksum, uint64_t *sum, struct error *err)
{
	for_each_store(store, top)
		if (store->type->stop)
			TRY(store->type->stop(store, err));
	for_each_store(store, top)
		if (store->type->release)
			TRY(store->type->release(store, checksum, sum, err));
	region_close(&top->memory);
	while (top) {
		auto_free struct store *store = top;

		top = store->below;
		free(store->state);
	}
	return 0;
}

static const struct store *lender_of(const struct store *store)
{
	while (!store->type->lend)
		store = store->below;
	return store;
}

void loan_init(struct loan *loan, const struct store *top, size_t thread, size_t lookups)
{
	const struct stream_shape *shape = top->request->stream->shape;

	loan->thread = thread;
	loan->samples =
		team_part_of(shape->batch, top->request->worker->job.workload.threads, thread);
	if (!lender_of(top)->type->reads_ahead)
		loan->lookups.items = xcalloc(lookups, sizeof(*loan->lookups.items));
	if (shape->update_ratio > 0)
		loan->lookups.changes = xcalloc(lookups, sizeof(*loan->lookups.changes));
	loan->lookups.bags = xcalloc(lookups, sizeof(*loan->lookups.bags));
	loan->places = xcalloc(lookups, sizeof(*loan->places));
}

void loan_free(struct loan *loan)
{
	free(loan->lookups.items);
	free(loan->lookups.changes);
	free(loan->lookups.bags);
	free(loan->places);
}

int store_announce(struct store *top, uint64_t step, struct error *err)
{
	for_each_store(store, top)
		if (store->type->announce)
			TRY(store->type->announce(store, step, err));
	return 0;
}

bool store_gather(struct store *top, uint64_t step, struct loan *loan)
{
	for_each_store(store, top)
		if (store->type->gather && !store->type->gather(store, step, loan))
			return false;
	return true;
}

void store_locate(const struct store *store, size_t thread, const uint64_t *items, size_t count,
                  void **places)
{
	store = lender_of(store);
	store->type->lend(store, thread, items, count, places);
}

void *store_find(const struct store *store, uint64_t item)
{
	void *place;

	if (store->type->find)
		return store->type->find(store, item);
	store_locate(store, 0, &item, 1, &place);
	return place;
}

struct served_tallies store_served_tallies(const struct store *store)
{
	struct workload_progress *progress = store->request->worker->progress;
	struct served_tallies served = { .samples = workload_tally(progress, "served_samples") };

	for (enum place place = 0; place < PLACE_COUNT; place++) {
		auto_free char *name = xasprintf("served_%s", place_names[place]);

		served.lookups[place] = workload_tally(progress, name);
	}
	return served;
}

/* The sampled lookups are timed here, before anything could have prefetched them. */
void store_lend(const struct store *top, struct stream_span span, struct loan *loan)
{
	const struct store_request *request = top->request;
	const uint64_t every = request->worker->job.workload.access_sample;
	const struct stream_lookups *lookups = &loan->lookups;

	stream_read(request->stream, span, &loan->lookups);
	store_locate(top, loan->thread, lookups->items, lookups->count, loan->places);
	if (top->gathers || !every)
		return;
	/* Offset by table, so that their samples do not all fall in the same step. */
	for (uint64_t i = every - 1 - (lookups->position + random_mix(span.table) % every) % every;
	     i < lookups->count; i += every)
		histogram_add(&loan->access_ns, timer_read_ns(loan->places[i], request->read_bytes),
		              1);
}

void store_claim(const struct store *store, void **places, size_t count)
{
	if (!store->claims)
		return;
	while (!store->type->claim)
		store = store->below;
	store->type->claim(store, places, count);
}

void store_take_back(struct store *top, uint64_t step, const struct loan *loan)
{
	for_each_store(store, top)
		if (store->type->take_back)
			store->type->take_back(store, step, loan->thread);
}

int store_end_step(struct store *top, struct error *err)
{
	for_each_store(store, top)
		if (store->type->end_step)
			TRY(store->type->end_step(store, err));
	return 0;
}

bool store_shields(const struct store *store, uint64_t item)
{
	for_each_store(each, store)
		if (each->type->shields && each->type->shields(each, item))
			return true;
	return false;
}
