/*
 * Moves the bytes of a KV cache, a batch of blocks at a time: in memory on all threads, and then to
 * and from the drive with many transfers in flight. No two moves of a batch may depend on each
 * other, except that a block may be written out after it has been filled.
 */
#pragma once

#include "model/workload_engine.h"
#include "workloads/stores/disk.h"

enum move_kind {
	MOVE_FILL,
	MOVE_VERIFY,
	MOVE_COPY_UP, /* it verifies too */
	MOVE_COPY_DOWN,
	MOVE_READ, /* likewise */
	MOVE_WRITE,
};

struct move {
	enum move_kind kind;
	uint64_t id;
	char *block;         /* in memory: where it is, or is to go */
	const char *from;    /* of a copy */
	uint64_t file_block; /* of a read or a write */
};

struct mover {
	struct workload_progress *progress;
	uint64_t block_bytes;
	struct disk *disk; /* or NULL */
	struct move *moves;
	size_t count;
	_Atomic uint64_t *moved_bytes[MOVE_WRITE + 1]; /* NULL for a kind that is not counted */
};

/* The file has room for `file_blocks`, which may be 0. Call mover_close() even after a failure. */
int mover_open(struct mover *mover, struct worker *worker, uint64_t block_bytes,
               uint64_t file_blocks, struct error *err);
void mover_add(struct mover *mover, struct move move);
/* Makes all the moves that have been added, and waits for them. */
int mover_run(struct mover *mover, struct error *err);
void mover_close(struct mover *mover);
