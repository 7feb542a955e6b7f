#include "workloads/floor/window.h"

#include "workloads/floor/floor.h"
#include "workloads/floor/uses.h"

#define PIECE_LOOKUPS 16384
#define SAMPLED_ITEMS_MIN 32768

enum {
	GRAIN_PAGE,
	GRAIN_ITEM,
	GRAINS,
};

struct grain {
	struct use_grain units;
	struct floor floor;
};

struct window {
	const struct store_request *request;
	struct stream stream;
	uint64_t first_step, steps, epoch_steps;
	uint64_t piece_samples;
	struct grain grains[GRAINS];
};

/* What a part of one epoch uses, at each grain. */
struct piece {
	struct stream_lookups lookups; /* of one table */
	struct uses uses[GRAINS];
};

static void window_free(struct window *window)
{
	stream_close(&window->stream);
	for_each(grain, window->grains, GRAINS)
		floor_free(&grain->floor);
}

static int grain_init(struct grain *grain, const struct window *window, uint64_t exact_lookups,
                      const struct floor_facts *facts, struct error *err)
{
	const struct stream_shape *shape = window->stream.shape;
	double lookups =
		(double)window->steps * (double)shape->batch * (double)shape->sample_lookups;
	uint64_t items = divide_up(facts->table_bytes, use_grain_bytes(&grain->units)),
		 sizes[FLOOR_SIZES_MAX];

	while (ldexp(lookups, -(int)grain->units.shift) > (double)exact_lookups &&
	       items >> (grain->units.shift + 1) >= SAMPLED_ITEMS_MIN)
		grain->units.shift++;
	for (size_t i = 0; i < FLOOR_SIZES_MAX; i++)
		sizes[i] = divide_up((uint64_t)facts->memory_bytes.items[i],
		                     use_grain_bytes(&grain->units) << grain->units.shift);
	return floor_init(&grain->floor, (items >> grain->units.shift) + 1,
	                  divide_up(window->steps, window->epoch_steps), sizes, FLOOR_SIZES_MAX,
	                  err);
}

static struct piece piece_new(const struct window *window)
{
	size_t lookups = window->piece_samples * window->stream.shape->largest_bag;

	return (struct piece){ { xcalloc(lookups, sizeof(uint64_t)),
		                 xcalloc(lookups, sizeof(bool)) } };
}

static void piece_free(struct piece *piece)
{
	free(piece->lookups.items);
	free(piece->lookups.changes);
	for (size_t g = 0; g < GRAINS; g++)
		free(piece->uses[g].items);
}

static void gather(struct piece *piece, const struct window *window, uint64_t first_sample,
                   uint64_t samples)
{
	for (size_t g = 0; g < GRAINS; g++)
		piece->uses[g].count = 0;
	for (size_t t = 0; samples && t < window->stream.shape->table_count; t++) {
		stream_read(&window->stream, (struct stream_span){ t, first_sample, samples },
		            &piece->lookups);
		for (size_t g = 0; g < GRAINS; g++)
			uses_add(&piece->uses[g], &window->grains[g].units, &piece->lookups);
	}
}

static void apply(const struct piece *piece, struct window *window, size_t epoch)
{
	for (size_t g = 0; g < GRAINS; g++)
		floor_add(&window->grains[g].floor, epoch, piece->uses[g].items,
		          piece->uses[g].count);
	window->request->worker->progress->pulses++;
}

static int follow_in_order(struct window *window, struct error *err)
{
	const uint64_t batch = window->stream.shape->batch, most = window->piece_samples;
	CLEANUP(piece_free) struct piece piece = piece_new(window);

	for (uint64_t step = 0; step < window->first_step + window->steps; step++) {
		TRY(stream_seek(&window->stream, step, err));
		window->request->worker->progress->pulses++;
		for (uint64_t done = 0; step >= window->first_step && done < batch; done += most) {
			gather(&piece, window, step * batch + done, MIN(most, batch - done));
			apply(&piece, window, (step - window->first_step) / window->epoch_steps);
		}
	}
	return 0;
}

/* Generating is most of the work in a sampled window, and only that is done side by side. */
static void follow_in_parallel(struct window *window)
{
	const uint64_t batch = window->stream.shape->batch, most = window->piece_samples;
	const uint64_t epoch_samples = window->epoch_steps * batch;
	const uint64_t pieces = divide_up(epoch_samples, most),
		       epochs = window->grains->floor.epochs;

#pragma omp parallel
	{
		struct piece piece = piece_new(window);

#pragma omp for ordered schedule(static, 1)
		for (uint64_t i = 0; i < epochs * pieces; i++) {
			uint64_t first = i / pieces * epoch_samples + i % pieces * most;
			uint64_t end = MIN(MIN(first + most, (i / pieces + 1) * epoch_samples),
			                   window->steps * batch);

			gather(&piece, window, window->first_step * batch + first,
			       end - MIN(first, end));
#pragma omp ordered
			apply(&piece, window, i / pieces);
		}
		piece_free(&piece);
	}
}

static void add_bytes(struct numbers *list, uint64_t bytes)
{
	*APPEND(list->items, list->count) = (double)bytes;
}

static struct floor_traffic traffic_of(struct grain *grain)
{
	struct floor_traffic traffic = { .one_in = UINT64_C(1) << grain->units.shift };
	uint64_t bytes = use_grain_bytes(&grain->units) << grain->units.shift;

	floor_finish(&grain->floor);
	for (size_t i = 0; i < FLOOR_SIZES_MAX; i++) {
		add_bytes(&traffic.refill_bytes, grain->floor.reads.lost[i] * bytes);
		add_bytes(&traffic.write_bytes, grain->floor.writes.lost[i] * bytes);
	}
	return traffic;
}

int floor_of_window(const struct store_request *request, const struct floor_order *order,
                    struct floor_facts *facts, struct error *err)
{
	const struct stream_shape *shape = request->stream->shape;
	const uint64_t steps = request->worker->progress->steps - order->first_step;
	CLEANUP(window_free)
	struct window window = {
		.request = request,
		.first_step = order->first_step,
		.steps = steps,
		.epoch_steps = MAX(divide_up(steps, FLOOR_EPOCHS_MAX), 1),
		.piece_samples = MAX(PIECE_LOOKUPS / shape->sample_lookups, 1),
		.grains = { [GRAIN_PAGE] = { { request->item_bytes, request->read_bytes,
		                               page_size() } },
		            [GRAIN_ITEM] = { { request->item_bytes } } },
	};

	*facts = (struct floor_facts){ shape->items * request->item_bytes, window.epoch_steps };
	add_bytes(&facts->memory_bytes, order->memory_bytes);
	for (size_t i = 1; i < FLOOR_SIZES_MAX; i++)
		add_bytes(&facts->memory_bytes, facts->table_bytes * i / FLOOR_SIZES_MAX);
	TRY(stream_open_again(request->stream, false, &window.stream, err));
	for_each(grain, window.grains, GRAINS)
		TRY(grain_init(grain, &window, order->exact_lookups, facts, err));
	if (stream_is_sequential(&window.stream))
		TRY(follow_in_order(&window, err));
	else
		follow_in_parallel(&window);
	facts->page = traffic_of(&window.grains[GRAIN_PAGE]);
	facts->row = traffic_of(&window.grains[GRAIN_ITEM]);
	return 0;
}
