#include "workloads/embedding/replay.h"

int replay_open(struct replay *replay, const struct embedding_spec *spec, const json_t *workload,
                struct error *err)
{
	const json_t *identity = doc_get(workload, "data.trace"), *column;
	auto_words struct words columns = { 0 };
	size_t i;

	*replay = (struct replay){
		spec,
		.rows = xcalloc(spec->batch * spec->sample_lookups, sizeof(*replay->rows)),
		.bags = xcalloc(spec->batch * spec->table_count, sizeof(*replay->bags)),
		.positions = xcalloc(spec->batch * spec->table_count, sizeof(*replay->positions)),
		.table_lookups = xcalloc(spec->table_count, sizeof(*replay->table_lookups)),
		.seats = xcalloc(spec->table_count, sizeof(*replay->seats))
	};
	json_array_foreach(doc_get(identity, "columns"), i, column)
		words_add(&columns, "%s", doc_text(column, ""));
	return log_open(&replay->log, doc_text(workload, "paths.trace"),
	                &(struct log_options){ &columns,
	                                       doc_flag(identity, "hex") ? IDS_HEX : IDS_DECIMAL },
	                err);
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
	TRY(log_file_rewind(&replay->log.file, err));
	found = log_next(&replay->log, err);
	return found ?: log_fail_empty(&replay->log, err);
}

static void place(struct replay *replay, struct lookup lookup, struct seat seat)
{
	const struct embedding_spec *spec = replay->spec;
	const struct table *table = &spec->tables[lookup.table];

	replay->rows[seat.sample * spec->sample_lookups + table->first_slot + seat.place] =
		lookup.row % table->rows;
	replay->bags[seat.sample * spec->table_count + lookup.table]++;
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

	if (log->layout.table_count > replay->spec->table_count)
		return fail_no_room(replay, "log's columns", "workload.tables", err);
	for (uint64_t sample = 0; sample < replay->spec->batch; sample++) {
		TRY(next_line(replay, err));
		for (size_t i = 0; i < log->count; i++)
			place(replay, log->lookups[i], (struct seat){ sample, 0 });
	}
	return 0;
}

/* A batch ends with the trace's own step or, if it has none, when it is full. */
static int read_step(struct replay *replay, struct error *err)
{
	const struct embedding_spec *spec = replay->spec;
	struct cutter cutter = cutter_start(replay->seats, spec->table_count);
	const struct log *log = &replay->log;
	bool has_steps = log_layout_has_steps(&log->layout);

	for (uint64_t step = 0;; replay->has_line = false, step = log->step) {
		int restarted = replay->has_line ? 0 : next_line(replay, err);
		struct lookup lookup = log->lookups[0];
		struct seat seat;

		TRY(restarted);
		replay->has_line = true;
		if (replay->lookups && has_steps && (restarted || log->step != step))
			return 0;
		if (lookup.table >= spec->table_count)
			return fail_no_room(replay, "table", "workload.tables", err);
		seat = cutter_seat(&cutter, lookup.table, spec->tables[lookup.table].bag);
		if (seat.sample >= spec->batch)
			return has_steps ? fail_no_room(replay, "step",
			                                "workload.batch or workload.bag", err)
			                 : 0;
		place(replay, lookup, seat);
	}
}

int replay_next_batch(struct replay *replay, struct error *err)
{
	const struct embedding_spec *spec = replay->spec;

	memset(replay->bags, 0, spec->batch * spec->table_count * sizeof(*replay->bags));
	replay->lookups = 0;
	TRY(replay->log.layout.is_click_log ? read_samples(replay, err) : read_step(replay, err));
	for (size_t at = 0; at < spec->batch * spec->table_count; at += spec->table_count) {
		for (size_t t = 0; t < spec->table_count; t++) {
			replay->positions[at + t] = replay->table_lookups[t];
			replay->table_lookups[t] += replay->bags[at + t];
		}
	}
	return 0;
}

size_t replay_rows(const struct replay *replay, size_t table, uint64_t first_sample,
                   uint64_t samples, uint64_t *rows)
{
	const struct embedding_spec *spec = replay->spec;
	uint64_t first = first_sample % spec->batch;
	size_t count = 0;

	for (uint64_t sample = first; sample < first + samples; sample++)
		for (size_t i = 0; i < replay->bags[sample * spec->table_count + table]; i++)
			rows[count++] = replay->rows[sample * spec->sample_lookups +
			                             spec->tables[table].first_slot + i];
	return count;
}

int replay_count(struct replay *replay, uint64_t count, struct locality *locality,
                 struct error *err)
{
	const struct embedding_spec *spec = replay->spec;
	auto_free uint64_t *rows = xcalloc(spec->sample_lookups, sizeof(*rows));

	for (uint64_t sample = 0; locality->lookups < count; sample++) {
		if (sample % spec->batch == 0)
			TRY(replay_next_batch(replay, err));
		for (size_t t = 0; t < spec->table_count; t++) {
			size_t bag = replay_rows(replay, t, sample, 1, rows);

			locality_add_rows(locality, t, rows, MIN(bag, count - locality->lookups));
		}
	}
	return 0;
}

void replay_close(struct replay *replay)
{
	log_close(&replay->log);
	free(replay->rows);
	free(replay->bags);
	free(replay->positions);
	free(replay->table_lookups);
	free(replay->seats);
	*replay = (struct replay){ 0 };
}
