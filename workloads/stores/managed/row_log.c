#include "workloads/stores/managed/row_log.h"

#include <inttypes.h>
#include <string.h>
#include <zlib.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/units.h"

#define VICTIMS_SEEN 256
#define SUBMIT_BATCH 32
#define SEGMENTS_PURPOSE "the state of the store's log (workload.size)"

struct segment_state {
	_Atomic uint32_t live;
	uint16_t readers; /* it must not be written again under them */
	int8_t buffer;    /* that holds it until it is on the drive, or -1 */
	bool is_used;
};

struct log_io {
	struct disk_transfer transfer; /* first, so that it leads to the rest */
	uint32_t segment, row;
	char *bounce, *into; /* `into` is NULL unless it fetches a row */
	size_t *missing;
};

struct row_log {
	struct managed_layout layout;
	uint32_t segment_rows;
	struct row_index index;
	struct disk *disk;
	struct row_log_counts counts;

	struct segment_state *segments;
	uint32_t *free; /* a queue, so that the file is written in order as far as it can be */
	size_t first_free, free_count, hand;

	char *memory, *swept; /* `swept` is the segment that is being cleaned or scanned */
	struct log_io writes[MANAGED_WRITE_BUFFERS], *open;
	uint32_t open_rows;
	struct log_io *reads, **idle;
	size_t idle_count, in_flight, unsubmitted;
};

static uint32_t checksum_of(const struct row_log *log, uint32_t row, const void *data)
{
	return (uint32_t)crc32_z(row, data, log->layout.row_bytes) & MARK_MASK;
}

static int verify(const struct row_log *log, uint32_t row, const void *data, struct error *err)
{
	if (checksum_of(log, row, data) == index_checksum(&log->index, row))
		return 0;
	error_set(err, -EBADMSG, STATUS_CORRUPTION,
	          "data corruption: row %" PRIu64
	          " came back from the store's log with a wrong checksum",
	          index_item(&log->index, row));
	return error_code(err);
}

static uint32_t *numbers_in(const struct row_log *log, char *segment)
{
	return (uint32_t *)(segment + log->layout.segment_bytes) - log->segment_rows;
}

static uint64_t place_in_segment(const struct row_log *log, uint32_t record)
{
	return record % log->segment_rows * log->layout.row_bytes;
}

static int check_transfer(const struct disk_transfer *transfer, struct error *err)
{
	const char *verb = transfer->writes ? "write" : "read";

	errno = (int)-transfer->result;
	if (transfer->result < 0)
		return fail_errno(err, "cannot %s the store's log at byte %" PRIu64, verb,
		                  transfer->offset);
	if ((uint64_t)transfer->result == transfer->bytes)
		return 0;
	return fail_host(err,
	                 "a short %s of the store's log: %" PRId64 " of %" PRIu64
	                 " bytes, at byte %" PRIu64,
	                 verb, transfer->result, transfer->bytes, transfer->offset);
}

static int complete(struct row_log *log, struct log_io *io, struct error *err)
{
	log->in_flight--;
	TRY(check_transfer(&io->transfer, err));
	if (io->transfer.writes) {
		log->segments[io->segment].buffer = -1;
		io->segment = NOWHERE;
		return 0;
	}
	if (io->into) {
		const char *data = io->bounce +
		                   place_in_segment(log, *index_record(&log->index, io->row)) -
		                   io->transfer.offset % log->layout.segment_bytes;

		TRY(verify(log, io->row, data, err));
		memcpy(io->into, data, log->layout.row_bytes);
		log->index.entries[io->row].is_arriving = false;
	}
	log->segments[io->segment].readers--;
	(*io->missing)--;
	log->idle[log->idle_count++] = io;
	return 0;
}

static int complete_one(struct row_log *log, struct error *err)
{
	struct disk_transfer *transfer;

	TRY(disk_reap(log->disk, false, &transfer, err));
	if (!transfer) {
		uint64_t start_ns = clock_now_ns();

		TRY(disk_reap(log->disk, true, &transfer, err));
		log->counts.wait_ns += clock_now_ns() - start_ns;
	}
	return complete(log, (struct log_io *)transfer, err);
}

int row_log_await(struct row_log *log, const size_t *missing, struct error *err)
{
	while (missing ? *missing : log->in_flight)
		TRY(complete_one(log, err));
	return 0;
}

/* A device that is busy, or virtual, holds up the submitting too. */
int row_log_submit(struct row_log *log, struct error *err)
{
	uint64_t start_ns = clock_now_ns();

	TRY(disk_submit(log->disk, err));
	log->counts.wait_ns += clock_now_ns() - start_ns;
	log->unsubmitted = 0;
	return 0;
}

static int start(struct row_log *log, struct log_io *io, struct error *err)
{
	log->in_flight++;
	disk_start(log->disk, &io->transfer);
	return io->transfer.writes || ++log->unsubmitted >= SUBMIT_BATCH ? row_log_submit(log, err)
	                                                                 : 0;
}

/* Whole blocks of a segment. */
struct span {
	uint64_t start, end;
};

static struct span span_of(const struct row_log *log, uint64_t offset, uint64_t bytes)
{
	uint64_t block = disk_block_bytes(log->disk);

	return (struct span){ offset & -block, (offset + bytes + block - 1) & -block };
}

/* `wanted` has the segment, `missing`, and for a fetch its row and place. Any other read is into
 * `swept`. */
static int start_read(struct row_log *log, struct log_io wanted, struct span span,
                      struct error *err)
{
	struct log_io *io;

	while (!log->idle_count)
		TRY(complete_one(log, err));
	io = log->idle[--log->idle_count];
	wanted.bounce = io->bounce;
	wanted.transfer =
		(struct disk_transfer){ false, wanted.into ? io->bounce : log->swept + span.start,
		                        wanted.segment * log->layout.segment_bytes + span.start,
		                        span.end - span.start };
	*io = wanted;
	(*io->missing)++;
	log->segments[io->segment].readers++;
	log->counts.read_bytes += io->transfer.bytes;
	return start(log, io, err);
}

int row_log_fetch(struct row_log *log, uint32_t row, void *into, size_t *missing, struct error *err)
{
	const uint32_t record = *index_record(&log->index, row),
		       segment = record / log->segment_rows;
	uint64_t place = place_in_segment(log, record);

	if (log->segments[segment].buffer >= 0) {
		memcpy(into, log->writes[log->segments[segment].buffer].transfer.buffer + place,
		       log->layout.row_bytes);
		return verify(log, row, into, err);
	}
	log->index.entries[row].is_arriving = true;
	return start_read(
		log,
		(struct log_io){ .segment = segment, .row = row, .into = into, .missing = missing },
		span_of(log, place, log->layout.row_bytes), err);
}

void row_log_forget(struct row_log *log, uint32_t *record)
{
	log->segments[*record / log->segment_rows].live--;
	*record = NOWHERE;
}

static int open_segment(struct row_log *log, struct error *err)
{
	for (size_t i = 0; !log->open; i = (i + 1) % (MANAGED_WRITE_BUFFERS + 1)) {
		if (i == MANAGED_WRITE_BUFFERS)
			TRY(complete_one(log, err));
		else if (log->writes[i].segment == NOWHERE)
			log->open = &log->writes[i];
	}
	log->open->segment = log->free[log->first_free];
	log->first_free = (log->first_free + 1) % log->layout.segments;
	log->free_count--;
	log->open_rows = 0;
	log->segments[log->open->segment].buffer = (int8_t)(log->open - log->writes);
	log->segments[log->open->segment].is_used = true;
	return 0;
}

/* Of the open segment, whose next record has been filled in. */
static int advance(struct row_log *log, struct error *err)
{
	struct log_io *io = log->open;

	if (++log->open_rows < log->segment_rows)
		return 0;
	log->open = NULL;
	log->counts.write_bytes += io->transfer.bytes;
	io->transfer.offset = io->segment * log->layout.segment_bytes;
	return start(log, io, err);
}

static int put(struct row_log *log, uint32_t row, const void *data, struct error *err)
{
	struct log_io *io;

	if (!log->open)
		TRY(open_segment(log, err));
	io = log->open;
	memcpy(io->transfer.buffer + log->open_rows * log->layout.row_bytes, data,
	       log->layout.row_bytes);
	numbers_in(log, io->transfer.buffer)[log->open_rows] = row;
	*index_record(&log->index, row) = io->segment * log->segment_rows + log->open_rows;
	log->segments[io->segment].live++;
	return advance(log, err);
}

int row_log_pad_to(struct row_log *log, uint64_t segments, struct error *err)
{
	while (log->layout.segments - log->free_count - (log->open != NULL) < segments) {
		if (!log->open)
			TRY(open_segment(log, err));
		numbers_in(log, log->open->transfer.buffer)[log->open_rows] = NOWHERE;
		TRY(advance(log, err));
	}
	return 0;
}

/* The row of a record of `swept`, or NOWHERE if it has a newer one. */
static uint32_t live_row(const struct row_log *log, uint32_t segment, uint32_t i)
{
	uint32_t row = numbers_in(log, log->swept)[i];

	return row < log->index.rows &&
	                       *index_record(&log->index, row) == segment * log->segment_rows + i
	               ? row
	               : NOWHERE;
}

/* The row numbers first, and then only the blocks with a live row: there are mostly few. */
static int read_live_rows(struct row_log *log, uint32_t segment, struct error *err)
{
	const uint64_t row_bytes = log->layout.row_bytes,
		       number_bytes = log->segment_rows * sizeof(uint32_t);
	struct span numbers = span_of(log, log->layout.segment_bytes - number_bytes, number_bytes),
		    run = { 0 };
	size_t missing = 0;
	const struct log_io io = { .segment = segment, .missing = &missing };

	TRY(start_read(log, io, numbers, err));
	TRY(row_log_await(log, &missing, err));
	for (uint32_t i = 0; i < log->segment_rows; i++) {
		struct span next = span_of(log, i * row_bytes, row_bytes);

		if (live_row(log, segment, i) == NOWHERE || next.start >= numbers.start)
			continue;
		if (run.end && next.start > run.end)
			TRY(start_read(log, io, run, err));
		run = (struct span){ run.end && next.start <= run.end ? run.start : next.start,
			             MIN(next.end, numbers.start) };
	}
	if (run.end)
		TRY(start_read(log, io, run, err));
	return row_log_await(log, &missing, err);
}

/* Leaves every live row of a segment in `swept`, verified. */
static int sweep(struct row_log *log, uint32_t segment, struct error *err)
{
	const struct segment_state *state = &log->segments[segment];
	uint32_t found = 0;

	if (state->buffer >= 0)
		memcpy(log->swept, log->writes[state->buffer].transfer.buffer,
		       log->layout.segment_bytes);
	else
		TRY(read_live_rows(log, segment, err));
	for (uint32_t i = 0; i < log->segment_rows; i++) {
		uint32_t row = live_row(log, segment, i);

		if (row != NOWHERE)
			TRY(verify(log, row, log->swept + i * log->layout.row_bytes, err));
		found += row != NOWHERE;
	}
	if (found == state->live)
		return 0;
	error_set(err, -EBADMSG, STATUS_CORRUPTION,
	          "data corruption: segment %" PRIu32
	          " of the store's log came back with wrong row numbers",
	          segment);
	return error_code(err);
}

/* The emptiest of the next few, if that is worth cleaning; or NOWHERE. */
static uint32_t choose_victim(struct row_log *log)
{
	uint32_t best = NOWHERE, least = log->segment_rows * 3 / 4 + 1;

	for (size_t seen = 0;
	     seen < log->layout.segments && least && (best == NOWHERE || seen < VICTIMS_SEEN);
	     seen++) {
		const struct segment_state *state = &log->segments[log->hand];

		if (state->is_used && state->buffer < 0 && !state->readers && state->live < least) {
			best = (uint32_t)log->hand;
			least = state->live;
		}
		log->hand = (log->hand + 1) % log->layout.segments;
	}
	return best;
}

static int clean_one(struct row_log *log, struct error *err)
{
	uint32_t victim = choose_victim(log);

	if (victim == NOWHERE)
		return log->in_flight ? row_log_await(log, NULL, err)
		                      : fail_host(err, "the store's log has no segment to clean");
	if (log->segments[victim].live)
		TRY(sweep(log, victim, err));
	for (uint32_t i = 0; log->segments[victim].live; i++) {
		uint32_t row = live_row(log, victim, i);

		if (row == NOWHERE)
			continue;
		row_log_forget(log, index_record(&log->index, row));
		TRY(put(log, row, log->swept + i * log->layout.row_bytes, err));
		log->counts.cleaned_bytes += log->layout.row_bytes;
	}
	log->segments[victim].is_used = false;
	log->free[(log->first_free + log->free_count++) % log->layout.segments] = victim;
	return 0;
}

int row_log_append(struct row_log *log, uint32_t row, const void *data, struct error *err)
{
	while (log->free_count < ROW_LOG_FREE_SEGMENTS_MIN)
		TRY(clean_one(log, err));
	index_set_checksum(&log->index, row, checksum_of(log, row, data));
	return put(log, row, data, err);
}

int row_log_scan(struct row_log *log, row_visitor *visit, void *context, struct error *err)
{
	TRY(row_log_await(log, NULL, err));
	for (uint32_t segment = 0; segment < log->layout.segments; segment++) {
		if (!log->segments[segment].live)
			continue;
		TRY(sweep(log, segment, err));
		for (uint32_t i = 0; i < log->segment_rows; i++) {
			uint32_t row = live_row(log, segment, i);

			if (row != NOWHERE && !log->index.entries[row].is_in_memory)
				visit(context, index_item(&log->index, row),
				      log->swept + i * log->layout.row_bytes);
		}
	}
	return 0;
}

/* With coarser blocks than the plan assumed, fewer reads fit in the same memory. */
static int share_out_memory(struct row_log *log, struct error *err)
{
	const struct managed_layout *layout = &log->layout;
	uint64_t block = disk_block_bytes(log->disk),
		 bytes = (MANAGED_WRITE_BUFFERS + 1) * layout->segment_bytes +
	                 layout->read_buffer_bytes;
	uint64_t span = roundup(layout->row_bytes, block) +
	                (layout->row_bytes % block && block % layout->row_bytes ? block : 0);
	char *next = log->memory = aligned_alloc(DISK_BLOCK_MAX, bytes);

	if (!next)
		return fail_errno(err,
		                  "cannot allocate %s for the store's buffers (managed_segment)",
		                  units_bytes((double)bytes).text);
	memset(next, 0, bytes);
	for (size_t i = 0; i < MANAGED_WRITE_BUFFERS; i++, next += layout->segment_bytes)
		log->writes[i] =
			(struct log_io){ { true, next, 0, layout->segment_bytes }, NOWHERE };
	log->swept = next;
	next += layout->segment_bytes;
	for (; log->idle_count < MIN(layout->reads, layout->read_buffer_bytes / span);
	     log->idle_count++, next += span) {
		log->idle[log->idle_count] = &log->reads[log->idle_count];
		log->reads[log->idle_count].bounce = next;
	}
	return 0;
}

int row_log_open(struct row_log **log, const struct managed_layout *layout,
                 const struct row_index *index, const char *folder, struct error *err)
{
	struct row_log *self = *log = xcalloc(1, sizeof(*self));

	*self = (struct row_log){ *layout, (uint32_t)managed_segment_rows(layout), *index,
		                  .reads = xcalloc(layout->reads, sizeof(*self->reads)),
		                  .idle = xcalloc(layout->reads, sizeof(struct log_io *)) };
	TRY(alloc_array(&self->segments, layout->segments, SEGMENTS_PURPOSE, err));
	TRY(alloc_array(&self->free, layout->segments, SEGMENTS_PURPOSE, err));
	for (; self->free_count < layout->segments; self->free_count++)
		self->free[self->free_count] = (uint32_t)self->free_count;
	TRY(disk_open(&self->disk, "the store's log", folder,
	              layout->segments * layout->segment_bytes,
	              layout->reads + MANAGED_WRITE_BUFFERS, err));
	return share_out_memory(self, err);
}

struct row_log_counts *row_log_counts(struct row_log *log)
{
	return &log->counts;
}

const struct disk *row_log_disk(const struct row_log *log)
{
	return log->disk;
}

void row_log_close(struct row_log *log)
{
	if (!log)
		return;
	disk_close(log->disk);
	free(log->segments);
	free(log->free);
	free(log->memory);
	free(log->reads);
	free(log->idle);
	free(log);
}
