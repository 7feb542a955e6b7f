#include "workloads/embedding/trace.h"

#include <inttypes.h>

int trace_write(FILE *out, const struct stream *stream, struct replay *replay, uint64_t lookups,
                struct error *err)
{
	const struct embedding_spec *spec = stream->spec;
	auto_free uint64_t *rows = xcalloc(spec->sample_lookups, sizeof(*rows));

	fputs("step,table,row\n", out);
	for (uint64_t sample = 0; lookups && !ferror(out); sample++) {
		if (replay && sample % spec->batch == 0)
			TRY(replay_next_batch(replay, err));
		for (size_t t = 0; t < spec->table_count && lookups; t++) {
			size_t count = spec->tables[t].bag;

			if (replay)
				count = replay_rows(replay, t, sample, 1, rows);
			else
				stream_rows(stream, t, sample * count, count, rows);
			for (size_t i = 0; i < count && lookups; i++, lookups--)
				fprintf(out, "%" PRIu64 ",%zu,%" PRIu64 "\n", sample / spec->batch,
				        t, rows[i]);
		}
	}
	return fflush(out) == 0 && !ferror(out) ? 0 : fail_errno(err, "cannot write the trace");
}
