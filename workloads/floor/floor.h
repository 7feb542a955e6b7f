/*
 * The least traffic that any policy could have, for several sizes of memory at once.
 *
 * Time is cut into epochs, and memory is counted only at the borders between them, so the order
 * within an epoch is free. An item that is used in two epochs is either kept over every border
 * between them, or read again. The fewest reads are thus had by keeping the most such spans that
 * fit, which is Belady's rule put another way. The same holds of spans between writes, and
 * write-backs. docs/method/floor.md says what that does and does not prove.
 */
#pragma once

#include "base/error.h"

#define FLOOR_EPOCHS_MAX 32768
#define FLOOR_SIZES_MAX 16

struct floor_frames;

/* Counts the spans of one kind that each size of memory cannot keep. */
struct floor_account {
	uint16_t *last; /* each item's latest epoch, from 1; or 0 */
	struct floor_frames *frames;
	uint64_t lost[FLOOR_SIZES_MAX];
};

struct floor {
	uint64_t items;
	size_t size_count;
	uint16_t epochs;
	struct floor_account reads, writes;
};

/* `sizes` are in items. Call floor_free() even after a failure. */
int floor_init(struct floor *floor, uint64_t items, size_t epochs, const uint64_t *sizes,
               size_t size_count, struct error *err);
/* A use is its item times 2, and 1 more if it writes as well. Epochs count from 0, and never go
 * back. */
void floor_add(struct floor *floor, size_t epoch, const uint64_t *uses, size_t count);
/* After this, `reads.lost` and `writes.lost` are the floors, in items. */
void floor_finish(struct floor *floor);
void floor_free(struct floor *floor);
