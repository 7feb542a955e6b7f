/*
 * One shard's rows on the drive. They are appended to a segment in memory, which is written when it
 * is full; a segment is used again once cleaning has moved its live rows on. Checksums stay in
 * memory, so an old copy or another row fails them too.
 *
 * One thread at a time, but for row_log_forget(). After a failure it may only be closed.
 */
#pragma once

#include "workloads/stores/disk.h"
#include "workloads/stores/managed/index.h"

/* Cleaning takes a segment before it frees one. */
#define ROW_LOG_FREE_SEGMENTS_MIN 3

/* Since the caller last zeroed them. */
struct row_log_counts {
	uint64_t read_bytes, write_bytes, cleaned_bytes, wait_ns;
};

typedef void row_visitor(void *context, uint64_t item, void *data);

struct row_log;

/* Call row_log_close() even after a failure. */
int row_log_open(struct row_log **log, const struct managed_layout *layout,
                 const struct row_index *index, const char *folder, struct error *err);
struct row_log_counts *row_log_counts(struct row_log *log);
const struct disk *row_log_disk(const struct row_log *log);

/* Gives a record to a row that has none. It waits if every buffer is still being written. */
int row_log_append(struct row_log *log, uint32_t row, const void *data, struct error *err);
/* Before any cleaning: appends dead records until this many segments are full. */
int row_log_pad_to(struct row_log *log, uint64_t segments, struct error *err);
/* A row has changed, so its record is dead. Several threads may do this at once, for different
 * rows. */
void row_log_forget(struct row_log *log, uint32_t *record);

/* Starts to read a row. Until it is in place, it is_arriving and counts in `*missing`. */
int row_log_fetch(struct row_log *log, uint32_t row, void *into, size_t *missing,
                  struct error *err);
int row_log_submit(struct row_log *log, struct error *err);
/* Waits until `*missing` is 0 or, given NULL, until nothing is in flight. */
int row_log_await(struct row_log *log, const size_t *missing, struct error *err);

/* Shows each row that has no slot, once. */
int row_log_scan(struct row_log *log, row_visitor *visit, void *context, struct error *err);
void row_log_close(struct row_log *log);
