/* A nameless file, read and written past the page cache, with many transfers in flight. */
#pragma once

#include "base/error.h"

#define DISK_BLOCK_MAX (64 * KIB) /* the coarsest alignment that direct I/O may ask for */

struct disk_transfer {
	bool writes;
	char *buffer;
	uint64_t offset, bytes;
	int64_t result; /* bytes, or a negative errno */
};

struct disk;

/*
 * `name` is for messages, as in "the store's log". At most `depth` transfers may be started and not
 * yet reaped. Call disk_close() even after a failure.
 */
int disk_open(struct disk **disk, const char *name, const char *folder, uint64_t bytes,
              size_t depth, struct error *err);
/* What offsets, lengths and buffers must be multiples of. */
uint64_t disk_block_bytes(const struct disk *disk);
/* 0, or the errno for which there is no io_uring. Transfers are then made as they are waited for.
 */
int disk_ring_refusal(const struct disk *disk);

/* A transfer goes to the kernel on the next disk_submit() or wait. */
void disk_start(struct disk *disk, struct disk_transfer *transfer);
int disk_submit(struct disk *disk, struct error *err);
/* Gives one that has ended, well or not; or NULL, if it is not to wait. */
int disk_reap(struct disk *disk, bool waits, struct disk_transfer **transfer, struct error *err);
void disk_close(struct disk *disk);
