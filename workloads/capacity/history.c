#include "workloads/capacity/history.h"

#include "base/alloc.h"
#include "base/random.h"
#include "base/units.h"
#include "workloads/streams/miniature.h"

/* With these, a miss ratio of one in a thousand has a sampling error of about 3%. */
#define MINIATURE_UNITS 65536.0
#define USES_A_UNIT 32
#define MINIATURE_UNITS_MIN 4096.0
#define MINIATURE_ROWS_A_TABLE_MIN 8.0
#define PERIOD_USES_MAX 1e6

#define SAMPLED_USES_MAX 3000000
#define EXACT_USES_MAX 50000000
#define PIECE_LOOKUPS 16384
#define MARK_GROWTH 1.01

static double units_of(const struct stream_shape *shape, const struct use_grain *grain)
{
	return ceil((double)shape->items * (double)grain->item_bytes /
	            (double)use_grain_bytes(grain));
}

/* Half is the warm-up. Each half has whole periods, as misses come unevenly within one. */
static double half_length(const struct history_request *request, double period)
{
	const struct use_grain *grain = &request->grain;
	double units_a_lookup = fmax((double)grain->item_bytes / (double)use_grain_bytes(grain), 1);
	double lookups = USES_A_UNIT / 2.0 *
	                 fmax(units_of(request->stream->shape, grain), MINIATURE_UNITS) /
	                 units_a_lookup;

	return period > 0 ? ceil(lookups / period) * period : lookups;
}

static int record_miniature(struct history *history, const struct history_request *request,
                            struct error *err)
{
	const struct stream_shape *shape = request->stream->shape;
	const double units = units_of(shape, &request->grain);
	double period = miniature_period(shape, request->generator);
	double most = fmin(units / MINIATURE_UNITS_MIN, (double)shape->items /
	                                                        MINIATURE_ROWS_A_TABLE_MIN /
	                                                        (double)shape->table_count);
	double factor =
		fmax(fmax(units / MINIATURE_UNITS, fmin(period / PERIOD_USES_MAX, most)), 1);
	CLEANUP(miniature_close) struct miniature miniature = { 0 };
	uint64_t slices;

	/* A phase so long that it does not fit adds next to nothing to the misses. */
	if (period / factor > 2 * PERIOD_USES_MAX)
		period = 0;
	TRY(miniature_open(&miniature, shape, request->generator, factor, err));
	slices = (uint64_t)ceil(half_length(request, period) / (double)miniature.slice_lookups);
	while (miniature.slices < 2 * slices) {
		miniature_advance(&miniature);
		uses_add(&history->uses, &request->grain, &miniature.lookups);
		history->uses_per_lookup += (double)miniature.lookups.count;
		if (miniature.slices == slices)
			history->warm_count = history->uses.count;
		else if (miniature.slices > slices)
			history->lookups += (double)miniature.lookups.count;
	}
	history->uses_per_lookup = (double)history->uses.count / history->uses_per_lookup;
	history->units = units_of(&miniature.shape, &request->grain);
	history->scale = units / history->units;
	return 0;
}

/* How far the reading had come at the end of a step. */
struct mark {
	uint64_t lookups;
	size_t uses;
};

struct reading {
	struct stream stream;
	struct stream_lookups piece;
	uint64_t piece_samples, lookups;
	struct mark *marks;
	size_t mark_count;
};

static void reading_free(struct reading *reading)
{
	stream_close(&reading->stream);
	free(reading->piece.items);
	free(reading->piece.changes);
	free(reading->marks);
}

static void read_step(struct reading *reading, uint64_t step, const struct use_grain *grain,
                      struct uses *uses)
{
	const struct stream_shape *shape = reading->stream.shape;

	for (uint64_t done = 0; done < shape->batch; done += reading->piece_samples) {
		for (size_t t = 0; t < shape->table_count; t++) {
			stream_read(&reading->stream,
			            (struct stream_span){
					    t, step * shape->batch + done,
					    MIN(reading->piece_samples, shape->batch - done) },
			            &reading->piece);
			uses_add(uses, grain, &reading->piece);
		}
	}
	reading->lookups += reading->stream.step_lookups;
	if ((double)reading->lookups >
	    MARK_GROWTH * (double)reading->marks[reading->mark_count - 1].lookups)
		*APPEND(reading->marks, reading->mark_count) =
			(struct mark){ reading->lookups, uses->count };
}

/* One pass only: a log that began again would show reuse that the real job does not have. */
static int record_stream(struct history *history, const struct history_request *request,
                         const struct use_grain *grain, struct error *err)
{
	const struct stream_shape *shape = request->stream->shape;
	const size_t uses_max = request->is_exact ? EXACT_USES_MAX : SAMPLED_USES_MAX;
	const double lookups_max =
		request->generator
			? 2 * half_length(request, miniature_period(shape, request->generator))
			: (double)request->log_lookups_max;
	CLEANUP(reading_free) struct reading reading = { *request->stream };
	struct mark half = { 0 };

	if (request->generator && lookups_max > (double)uses_max)
		return -E2BIG;
	reading.piece_samples = MAX(PIECE_LOOKUPS / shape->sample_lookups, 1);
	reading.piece.items = xcalloc(reading.piece_samples * shape->largest_bag, sizeof(uint64_t));
	reading.piece.changes = xcalloc(reading.piece_samples * shape->largest_bag, sizeof(bool));
	*APPEND(reading.marks, reading.mark_count) = half;
	history->uses.count = history->uses.unsampled_count = 0;
	TRY(stream_open(&reading.stream, err));
	for (uint64_t step = 0; (double)reading.lookups < lookups_max; step++) {
		TRY(stream_seek(&reading.stream, step, err));
		if (step && reading.stream.restarts)
			break;
		read_step(&reading, step, grain, &history->uses);
		if (history->uses.count > uses_max)
			return -E2BIG;
	}
	for_each(mark, reading.marks, reading.mark_count)
		half = 2 * mark->lookups <= reading.lookups ? *mark : half;
	history->warm_count = half.uses;
	history->scale = ldexp(1, (int)grain->shift);
	history->units = units_of(shape, grain) / history->scale;
	history->lookups = (double)(reading.lookups - half.lookups) / history->scale;
	history->uses_per_lookup = (double)history->uses.unsampled_count / (double)reading.lookups;
	history->log_lookups = request->generator ? 0 : reading.lookups;
	return 0;
}

/* A log's length is not known beforehand, so one with too many uses is read again, more thinly. */
static int record_real(struct history *history, const struct history_request *request,
                       struct error *err)
{
	struct use_grain grain = request->grain;
	int result;

	while ((result = record_stream(history, request, &grain, err)) == -E2BIG &&
	       !request->is_exact)
		grain.shift += 3;
	if (result != -E2BIG)
		return result;
	(void)fail_input(
		err,
		"capacity.exact can simulate at most %s accesses, and this workload needs more",
		units_count(EXACT_USES_MAX).text);
	return with_remedy(err, "remove capacity.exact to predict from a sample");
}

struct numbered_unit {
	uint64_t unit_and_1; /* 0: the slot is free */
	uint64_t number;
};

/* A short log uses few of a large table's units, and arrays are to be as long as those few. */
static int renumber(struct history *history, struct error *err)
{
	size_t capacity = 3 * (size_t)fmin((double)history->uses.count, history->units + 1) / 2 + 1;
	auto_free struct numbered_unit *slots = NULL;

	TRY(alloc_array(&slots, capacity, "numbering the rows that are used", err));
	for (size_t i = 0; i < history->uses.count; i++) {
		uint64_t use = history->uses.items[i], key = use / 2 + 1;
		size_t at = random_below(random_mix(key), capacity);

		while (slots[at].unit_and_1 && slots[at].unit_and_1 != key)
			at = at + 1 < capacity ? at + 1 : 0;
		if (!slots[at].unit_and_1)
			slots[at] = (struct numbered_unit){ key, history->seen_units++ };
		history->uses.items[i] = 2 * slots[at].number + use % 2;
		if (i < history->warm_count)
			history->warm_units = history->seen_units;
	}
	history->units = fmax(history->units, (double)history->seen_units);
	return 0;
}

int history_record(struct history *history, const struct history_request *request,
                   struct error *err)
{
	*history = (struct history){ 0 };
	TRY((request->generator && !request->is_exact ? record_miniature
	                                              : record_real)(history, request, err));
	return renumber(history, err);
}

void history_free(struct history *history)
{
	free(TAKE(history->uses.items));
}
