#include "workloads/embedding/replay.h"

#include <inttypes.h>

int replay_open(struct replay *replay, const struct embedding_spec *spec, const json_t *workload,
                struct error *err)
{
	const json_t *identity = doc_get(workload, "data.trace"), *column;
	auto_words struct words columns = { 0 };
	size_t i;

	*replay = (struct replay){
		spec, .rows = xcalloc(spec->batch * spec->sample_lookups, sizeof(*replay->rows)),
		.bags = xcalloc(spec->batch * spec->table_count, sizeof(*replay->bags))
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

static int place(struct replay *replay, struct lookup lookup, uint64_t *rows, uint32_t *bags,
                 struct error *err)
{
	const struct table *table;

	if (lookup.table >= replay->spec->table_count) {
		(void)fail_input(err, "table %" PRIu64 " is not among the workload's %zu",
		                 lookup.table, replay->spec->table_count);
		(void)with_remedy(err, "raise workload.tables");
		return log_file_blame(&replay->log.file, err);
	}
	table = &replay->spec->tables[lookup.table];
	rows[table->first_slot + bags[lookup.table]++] = lookup.row % table->rows;
	replay->lookups++;
	replay->has_any = true;
	return 0;
}

/* With one lookup a line, a sample ends where the tables start over or a bag is full. */
static int read_sample(struct replay *replay, uint64_t *rows, uint32_t *bags, struct error *err)
{
	const struct embedding_spec *spec = replay->spec;
	const struct log *log = &replay->log;

	for (uint64_t taken = 0, last_table = 0;; taken++) {
		int restarted = replay->has_line ? 0 : next_line(replay, err);
		uint64_t table;

		TRY(restarted);
		table = log->lookups[0].table;
		replay->has_line =
			taken &&
			(restarted || table < last_table ||
		         (table < spec->table_count && bags[table] == spec->tables[table].bag));
		if (replay->has_line)
			return 0;
		for (size_t i = 0; i < log->count; i++)
			TRY(place(replay, log->lookups[i], rows, bags, err));
		if (log->layout.is_click_log)
			return 0;
		last_table = table;
	}
}

int replay_next_batch(struct replay *replay, struct error *err)
{
	const struct embedding_spec *spec = replay->spec;

	memset(replay->bags, 0, spec->batch * spec->table_count * sizeof(*replay->bags));
	replay->lookups = 0;
	for (uint64_t sample = 0; sample < spec->batch; sample++)
		TRY(read_sample(replay, replay->rows + sample * spec->sample_lookups,
		                replay->bags + sample * spec->table_count, err));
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
	*replay = (struct replay){ 0 };
}
