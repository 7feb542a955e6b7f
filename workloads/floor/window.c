#include "workloads/floor/window.h"

#include "workloads/floor/floor.h"

#define PIECE_LOOKUPS 16384
#define SAMPLED_ITEMS_MIN 32768

/* Pages, or rows. */
struct grain {
	const char *name;
	uint64_t bytes;
	unsigned int shift; /* one of each 2^shift neighbours is followed */
	struct floor floor;
};

enum {
	GRAINS = 2
};

/* What a part of one epoch uses, at each grain. */
struct piece {
	uint64_t *rows, *uses[GRAINS];
	size_t counts[GRAINS];
};

static void grain_init(struct grain *grain, const struct floor_window *window,
                       const uint64_t *memory_bytes, uint64_t table_bytes, size_t epochs)
{
	const struct embedding_spec *spec = window->stream->spec;
	double lookups = (double)window->steps * (double)spec->batch * (double)spec->sample_lookups;
	uint64_t items = divide_up(table_bytes, grain->bytes), sizes[FLOOR_SIZES_MAX];

	while (ldexp(lookups, -(int)grain->shift) > (double)window->exact_lookups &&
	       items >> (grain->shift + 1) >= SAMPLED_ITEMS_MIN)
		grain->shift++;
	for (size_t i = 0; i < FLOOR_SIZES_MAX; i++)
		sizes[i] = divide_up(memory_bytes[i], grain->bytes << grain->shift);
	floor_init(&grain->floor, (items >> grain->shift) + 1, epochs, sizes, FLOOR_SIZES_MAX);
}

static void note_use(struct piece *piece, const struct grain *grains, size_t g, uint64_t item,
                     bool writes)
{
	uint64_t group = item >> grains[g].shift;

	if (!grains[g].shift ||
	    item - (group << grains[g].shift) == random_mix(group + 1) >> (64 - grains[g].shift))
		*APPEND(piece->uses[g], piece->counts[g]) = 2 * group + writes;
}

static void gather(struct piece *piece, const struct floor_window *window,
                   const struct grain *grains, uint64_t first_sample, uint64_t samples)
{
	const struct embedding_spec *spec = window->stream->spec;
	const struct batch batch = { window->stream, window->replay };
	const uint64_t page = grains[0].bytes, row_bytes = grains[1].bytes,
		       ratio = batch_update_ratio(spec);

	memset(piece->counts, 0, sizeof(piece->counts));
	for (size_t t = 0; samples && t < spec->table_count; t++) {
		uint64_t position = batch_position(&batch, t, first_sample);
		size_t count = batch_rows(&batch, t, first_sample, samples, piece->rows);

		for (size_t i = 0; i < count; i++) {
			bool writes = batch_is_updated(position + i, ratio);
			/* Only an update touches the optimizer's state. */
			uint64_t start = piece->rows[i] * row_bytes,
				 end = start + (writes ? row_bytes : spec->dim * sizeof(float));

			for (uint64_t at = start & -page; at < end; at += page)
				note_use(piece, grains, 0, at >> __builtin_ctzll(page), writes);
			note_use(piece, grains, 1, piece->rows[i], writes);
		}
	}
}

static void apply(const struct piece *piece, const struct floor_window *window,
                  struct grain *grains, size_t epoch)
{
	for (size_t g = 0; g < GRAINS; g++)
		floor_add(&grains[g].floor, epoch, piece->uses[g], piece->counts[g]);
	window->progress->pulses++;
}

static void piece_free(struct piece *piece)
{
	free(piece->rows);
	for (size_t g = 0; g < GRAINS; g++)
		free(piece->uses[g]);
}

static int follow_replay(const struct floor_window *window, struct grain *grains,
                         uint64_t epoch_steps, struct error *err)
{
	const struct embedding_spec *spec = window->stream->spec;
	CLEANUP(piece_free)
	struct piece piece = { xcalloc(spec->batch * spec->sample_lookups, sizeof(uint64_t)) };

	for (uint64_t step = 0; step < window->first_step + window->steps; step++) {
		TRY(replay_next_batch(window->replay, err));
		window->progress->pulses++;
		if (step < window->first_step)
			continue;
		gather(&piece, window, grains, step * spec->batch, spec->batch);
		apply(&piece, window, grains, (step - window->first_step) / epoch_steps);
	}
	return 0;
}

/* Generating is most of the work in a sampled window, and only that is done side by side. */
static void follow_stream(const struct floor_window *window, struct grain *grains,
                          uint64_t epoch_steps)
{
	const struct embedding_spec *spec = window->stream->spec;
	const uint64_t most = MAX(PIECE_LOOKUPS / spec->sample_lookups, 1),
		       epoch_samples = epoch_steps * spec->batch;
	const uint64_t pieces = divide_up(epoch_samples, most), epochs = grains->floor.epochs;

#pragma omp parallel
	{
		struct piece piece = { xcalloc(most * spec->sample_lookups, sizeof(uint64_t)) };

#pragma omp for ordered schedule(static, 1)
		for (uint64_t i = 0; i < epochs * pieces; i++) {
			uint64_t first = i / pieces * epoch_samples + i % pieces * most;
			uint64_t end = MIN(MIN(first + most, (i / pieces + 1) * epoch_samples),
			                   window->steps * spec->batch);

			gather(&piece, window, grains, window->first_step * spec->batch + first,
			       end - MIN(first, end));
#pragma omp ordered
			apply(&piece, window, grains, i / pieces);
		}
		piece_free(&piece);
	}
}

static void report(struct grain *grain, json_t *doc)
{
	uint64_t bytes = grain->bytes << grain->shift;

	floor_finish(&grain->floor);
	doc_set_count(doc, "one_in", UINT64_C(1) << grain->shift);
	for (size_t i = 0; i < FLOOR_SIZES_MAX; i++) {
		uint64_t read = grain->floor.reads.lost[i] * bytes;
		uint64_t written = grain->floor.writes.lost[i] * bytes;

		json_array_append_new(doc_array(doc, "refill_bytes"),
		                      json_integer((json_int_t)read));
		json_array_append_new(doc_array(doc, "write_bytes"),
		                      json_integer((json_int_t)written));
	}
	floor_free(&grain->floor);
}

int floor_of_window(const struct floor_window *window, json_t *floor, struct error *err)
{
	const struct embedding_spec *spec = window->stream->spec;
	uint64_t row_bytes = embedding_row_floats(spec->dim, spec->optimizer) * sizeof(float),
		 table_bytes = spec->rows * row_bytes;
	uint64_t epoch_steps = MAX(divide_up(window->steps, FLOOR_EPOCHS_MAX), 1),
		 memory_bytes[FLOOR_SIZES_MAX];
	struct grain grains[GRAINS] = { { "page", window->page_bytes }, { "row", row_bytes } };
	int result = 0;

	doc_set_count(floor, "table_bytes", table_bytes);
	doc_set_count(floor, "epoch_steps", epoch_steps);
	for (size_t i = 0; i < FLOOR_SIZES_MAX; i++) {
		memory_bytes[i] = i ? table_bytes * i / FLOOR_SIZES_MAX : window->memory_bytes;
		json_array_append_new(doc_array(floor, "memory_bytes"),
		                      json_integer((json_int_t)memory_bytes[i]));
	}
	for (size_t g = 0; g < GRAINS; g++)
		grain_init(&grains[g], window, memory_bytes, table_bytes,
		           divide_up(window->steps, epoch_steps));
	if (window->replay)
		result = follow_replay(window, grains, epoch_steps, err);
	else
		follow_stream(window, grains, epoch_steps);
	for (size_t g = 0; g < GRAINS; g++)
		report(&grains[g], doc_object(floor, grains[g].name));
	return result;
}
