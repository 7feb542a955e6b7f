#include "workloads/streams/replay.h"

#include "base/alloc.h"
#include "workloads/streams/cutter.h"

#define BATCH_PURPOSE "a batch of the log (workload.batch)"

struct replay {
	const struct stream_shape *shape;
	struct log log;
	bool has_line; /* the log's last line belongs to the next batch */
	bool has_any;  /* lookup, since the log last started */
	uint64_t reported_bytes, restarts;

	/* The batch. A table's items are packed at the start of its bag. */
	uint64_t *items;
	uint32_t *bags;
	uint64_t *positions; /* of each bag: how many lookups its table has had before it */
	uint64_t lookups;

	uint64_t *table_lookups; /* over all batches */
	struct bag_place *next_places;
};

static int open_replay(struct stream *stream, struct error *err)
{
	const struct replay_spec *spec = stream->spec;
	const struct stream_shape *shape = stream->shape;
	const struct log_options options = { &spec->identity->columns,
		                             spec->identity->text  ? IDS_TEXT
		                             : spec->identity->hex ? IDS_HEX
		                                                   : IDS_DECIMAL };
	struct replay *replay = stream->state;

	replay->shape = shape;
	TRY(alloc_array(&replay->items, stream_step_lookups_max(shape), BATCH_PURPOSE, err));
	TRY(alloc_array(&replay->bags, shape->batch * shape->table_count, BATCH_PURPOSE, err));
	TRY(alloc_array(&replay->positions, shape->batch * shape->table_count, BATCH_PURPOSE, err));
	replay->table_lookups = xcalloc(shape->table_count, sizeof(*replay->table_lookups));
	replay->next_places = xcalloc(shape->table_count, sizeof(*replay->next_places));
	TRY(log_open(&replay->log, spec->path, &options, err));
	replay->log.file.bytes.uncached = stream->is_uncached;
	return 0;
}

/* Returns 1 if the log had to start again for it. */
static int next_line(struct replay *replay, struct error *err)
{
	int found = log_next(&replay->log, err);

	if (found != 0)
		return MIN(found, 0);
	if (!replay->has_any)
		return log_fail_empty(&replay->log, err);
	replay->has_any = false;
	replay->restarts++;
	TRY(log_file_rewind(&replay->log.file, err));
	found = log_next(&replay->log, err);
	return found ?: log_fail_empty(&replay->log, err);
}

static void add_lookup(struct replay *replay, struct lookup lookup, struct bag_place where)
{
	const struct stream_shape *shape = replay->shape;
	const struct stream_table *table = &shape->tables[lookup.table];

	replay->items[where.sample * shape->sample_lookups + table->first_slot + where.place] =
		table->first_item + lookup.row % table->rows;
	replay->bags[where.sample * shape->table_count + lookup.table]++;
	replay->lookups++;
	replay->has_any = true;
}

static int fail_no_room(const struct replay *replay, const char *what, const char *keys,
                        struct error *err)
{
	(void)fail_input(err, "the workload has no room for this %s", what);
	(void)with_remedy(err, "raise %s", keys);
	return log_file_blame(&replay->log.file, err);
}

static int read_samples(struct replay *replay, struct error *err)
{
	const struct log *log = &replay->log;

	if (log->layout.table_count > replay->shape->table_count)
		return fail_no_room(replay, "log's columns", "workload.tables", err);
	for (uint64_t sample = 0; sample < replay->shape->batch; sample++) {
		TRY(next_line(replay, err));
		for_each(lookup, log->lookups, log->count) {
			uint64_t place =
				replay->bags[sample * replay->shape->table_count + lookup->table];

			if (place == replay->shape->tables[lookup->table].bag)
				return fail_no_room(replay, "list of ids", "workload.bag", err);
			add_lookup(replay, *lookup, (struct bag_place){ sample, place });
		}
	}
	return 0;
}

/* A batch ends with the trace's own step or, if it has none, when it is full. */
static int read_step(struct replay *replay, struct error *err)
{
	const struct stream_shape *shape = replay->shape;
	struct cutter cutter = cutter_start(replay->next_places, shape->table_count);
	const struct log *log = &replay->log;
	bool has_steps = log_layout_has_steps(&log->layout);

	for (uint64_t step = 0;; replay->has_line = false, step = log->step) {
		int restarted = replay->has_line ? 0 : next_line(replay, err);
		struct lookup lookup = log->lookups[0];
		struct bag_place where;

		TRY(restarted);
		replay->has_line = true;
		if (replay->lookups && has_steps && (restarted || log->step != step))
			return 0;
		if (lookup.table >= shape->table_count)
			return fail_no_room(replay, "table", "workload.tables", err);
		where = cutter_place(&cutter, lookup.table, shape->tables[lookup.table].bag);
		if (where.sample >= shape->batch)
			return has_steps ? fail_no_room(replay, "step",
			                                "workload.batch or workload.bag", err)
			                 : 0;
		add_lookup(replay, lookup, where);
	}
}

static int read_batch(struct stream *stream, struct error *err)
{
	const struct stream_shape *shape = stream->shape;
	struct replay *replay = stream->state;

	memset(replay->bags, 0, shape->batch * shape->table_count * sizeof(*replay->bags));
	replay->lookups = 0;
	TRY(replay->log.layout.is_click_log ? read_samples(replay, err) : read_step(replay, err));
	for (size_t at = 0; at < shape->batch * shape->table_count; at += shape->table_count) {
		for (size_t t = 0; t < shape->table_count; t++) {
			replay->positions[at + t] = replay->table_lookups[t];
			replay->table_lookups[t] += replay->bags[at + t];
		}
	}
	stream->step_lookups = replay->lookups;
	stream->restarts = replay->restarts;
	stream->step_input_bytes = replay->log.file.bytes.read_bytes - replay->reported_bytes;
	replay->reported_bytes = replay->log.file.bytes.read_bytes;
	return 0;
}

static void copy_lookups(const struct stream *stream, struct stream_span span,
                         struct stream_lookups *lookups)
{
	const struct stream_shape shape = *stream->shape;
	const struct replay *replay = stream->state;
	const uint64_t first = span.first_sample % shape.batch;
	const size_t first_bag = first * shape.table_count + span.table;
	const uint64_t *bag_items =
		replay->items + first * shape.sample_lookups + shape.tables[span.table].first_slot;
	uint64_t *items = lookups->items;
	size_t count = 0;

	for (size_t sample = 0; sample < span.samples; sample++) {
		uint32_t bag = replay->bags[first_bag + sample * shape.table_count];

		for (size_t i = 0; items && i < bag; i++)
			items[count + i] = bag_items[sample * shape.sample_lookups + i];
		if (lookups->bags)
			lookups->bags[sample] = bag;
		count += bag;
	}
	lookups->count = count;
	lookups->position = replay->positions[first_bag];
	stream_spread_changes(stream->shape, lookups);
}

static void close_replay(struct stream *stream)
{
	struct replay *replay = stream->state;

	log_close(&replay->log);
	free(replay->items);
	free(replay->bags);
	free(replay->positions);
	free(replay->table_lookups);
	free(replay->next_places);
}

const struct stream_type replayed_stream = { sizeof(struct replay), open_replay, read_batch,
	                                     copy_lookups, close_replay };
