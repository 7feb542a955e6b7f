/* Turns a log into steps: one batch of samples at a time, starting again when the log ends. */
#pragma once

#include "workloads/embedding/cutter.h"
#include "workloads/streams/locality.h"
#include "workloads/streams/log.h"

struct replay {
	const struct embedding_spec *spec;
	struct log log;
	bool has_line; /* the log's last line belongs to the next batch */
	bool has_any;  /* lookup, since the log last started */

	/* The batch. A table's rows are packed at the start of its bag. */
	uint64_t *rows;
	uint32_t *bags;
	uint64_t *positions; /* of each bag: how many lookups its table has had before it */
	uint64_t lookups;

	uint64_t *table_lookups; /* over all batches */
	struct seat *seats;
};

/* `workload` is a resolved one. Call replay_close() even after a failure. */
int replay_open(struct replay *replay, const struct embedding_spec *spec, const json_t *workload,
                struct error *err);
int replay_next_batch(struct replay *replay, struct error *err);
void replay_close(struct replay *replay);

/* Into `bags` and `positions`. `sample` is counted from the start of the run, and is in the batch.
 */
static inline size_t replay_index(const struct replay *replay, size_t table, uint64_t sample)
{
	return sample % replay->spec->batch * replay->spec->table_count + table;
}

/* The rows that some samples look up in one table, without gaps. Returns how many. */
size_t replay_rows(const struct replay *replay, size_t table, uint64_t first_sample,
                   uint64_t samples, uint64_t *rows);

/* Counts the lookups of the next batches, until there are `count`. */
int replay_count(struct replay *replay, uint64_t count, struct locality *locality,
                 struct error *err);
