#include "workloads/kvcache/mover.h"

#include <inttypes.h>
#include <signal.h>

#include "workloads/kvcache/block.h"
#include "workloads/threads/team.h"

#define FILE_NAME "the cache's file"
/* A piece that is copied is still in the CPU's cache when it is verified. */
#define MEMORY_PIECE_BYTES (256 * KIB)
#define DRIVE_PIECE_BYTES MIB
#define DRIVE_DEPTH 32
#define PARALLEL_BYTES_MIN (128 * KIB) /* waking the threads takes longer than moving less */

int mover_open(struct mover *mover, struct worker *worker, uint64_t block_bytes,
               uint64_t file_blocks, struct error *err)
{
	struct workload_progress *progress = worker->progress;

	*mover = (struct mover){ progress, block_bytes,
		                 .moved_bytes = {
					 [MOVE_FILL] = &progress->app_write_bytes,
					 [MOVE_COPY_UP] =
						 workload_tally(progress, "copied_up_bytes"),
					 [MOVE_COPY_DOWN] =
						 workload_tally(progress, "copied_down_bytes"),
					 [MOVE_READ] = workload_tally(progress, "store_read_bytes"),
					 [MOVE_WRITE] =
						 workload_tally(progress, "store_write_bytes"),
				 } };
	if (!file_blocks)
		return 0;
	/* A limit on the size of files is then an error with a message, like a full disk. */
	signal(SIGXFSZ, SIG_IGN);
	*workload_tally(progress, "store_log_bytes") = file_blocks * block_bytes;
	TRY(disk_open(&mover->disk, FILE_NAME, worker->job.ssd ?: "", file_blocks * block_bytes,
	              DRIVE_DEPTH, err));
	if (block_bytes % disk_block_bytes(mover->disk))
		return fail_host(err,
		                 "this drive needs blocks that are a multiple of %" PRIu64 " bytes",
		                 disk_block_bytes(mover->disk));
	if (disk_ring_refusal(mover->disk))
		worker_facts_flag(&worker->facts, "no_io_uring",
		                  "io_uring was refused (%s), so blocks were moved one at a time; "
		                  "see 'tierbench doctor'",
		                  strerror(disk_ring_refusal(mover->disk)));
	return 0;
}

void mover_add(struct mover *mover, struct move move)
{
	*APPEND(mover->moves, mover->count) = move;
	if (mover->moved_bytes[move.kind])
		*mover->moved_bytes[move.kind] += mover->block_bytes;
}

static int move_piece(const struct move *move, uint64_t offset, uint64_t bytes, struct error *err)
{
	char *data = move->block + offset;

	if (move->kind == MOVE_FILL)
		block_fill(data, move->id, offset, bytes);
	if (move->kind == MOVE_COPY_UP || move->kind == MOVE_COPY_DOWN)
		memcpy(data, move->from + offset, bytes);
	if (move->kind != MOVE_VERIFY && move->kind != MOVE_COPY_UP)
		return 0;
	return block_verify(data, move->id, offset, bytes, move->from ? "the slow tier" : "memory",
	                    err);
}

static int move_in_memory(const struct mover *mover, struct error *err)
{
	const uint64_t block = mover->block_bytes, pieces = divide_up(block, MEMORY_PIECE_BYTES);
	struct team_failure failure = { 0 };

#pragma omp parallel for schedule(guided) if (mover->count * block >= PARALLEL_BYTES_MIN)
	for (uint64_t i = 0; i < mover->count * pieces; i++) {
		const uint64_t offset = i % pieces * MEMORY_PIECE_BYTES;
		struct error own;

		team_keep_failure(&failure,
		                  move_piece(&mover->moves[i / pieces], offset,
		                             MIN(MEMORY_PIECE_BYTES, block - offset), &own),
		                  &own);
	}
	return team_check(&failure, err);
}

struct piece_transfer {
	struct disk_transfer transfer; /* first, so that the two have one address */
	const struct move *move;
};

static int check_transfer(const struct piece_transfer *piece, struct error *err)
{
	const struct disk_transfer *transfer = &piece->transfer;
	const char *verb = transfer->writes ? "write" : "read";

	errno = (int)-transfer->result;
	if (transfer->result < 0)
		return fail_errno(err, "cannot %s " FILE_NAME, verb);
	if ((uint64_t)transfer->result < transfer->bytes)
		return fail_host(err,
		                 "a short %s of " FILE_NAME ": %" PRId64 " of %" PRIu64 " bytes",
		                 verb, transfer->result, transfer->bytes);
	return transfer->writes ? 0
	                        : block_verify(transfer->buffer, piece->move->id,
	                                       (uint64_t)(transfer->buffer - piece->move->block),
	                                       transfer->bytes, "the drive", err);
}

/* What has come is verified while the rest is in flight. */
static int move_on_drive(const struct mover *mover, struct error *err)
{
	const uint64_t block = mover->block_bytes, pieces = divide_up(block, DRIVE_PIECE_BYTES);
	struct piece_transfer transfers[DRIVE_DEPTH], *idle[DRIVE_DEPTH];
	size_t idle_count = 0;

	for_each(transfer, transfers, DRIVE_DEPTH)
		idle[idle_count++] = transfer;
	for (uint64_t i = 0, end = mover->count * pieces; i < end || idle_count < DRIVE_DEPTH;) {
		struct disk_transfer *ended;

		for (; i < end && idle_count; i++) {
			const struct move *move = &mover->moves[i / pieces];
			const uint64_t offset = i % pieces * DRIVE_PIECE_BYTES;

			if (move->kind != MOVE_READ && move->kind != MOVE_WRITE)
				continue;
			*idle[--idle_count] =
				(struct piece_transfer){ { move->kind == MOVE_WRITE,
				                           move->block + offset,
				                           move->file_block * block + offset,
				                           MIN(DRIVE_PIECE_BYTES, block - offset) },
				                         move };
			disk_start(mover->disk, &idle[idle_count]->transfer);
		}
		if (idle_count == DRIVE_DEPTH)
			break;
		TRY(disk_submit(mover->disk, err));
		TRY(disk_reap(mover->disk, true, &ended, err));
		idle[idle_count++] = (struct piece_transfer *)ended;
		TRY(check_transfer((struct piece_transfer *)ended, err));
		mover->progress->pulses++;
	}
	return 0;
}

int mover_run(struct mover *mover, struct error *err)
{
	if (!mover->count)
		return 0;
	TRY(move_in_memory(mover, err));
	if (mover->disk)
		TRY(move_on_drive(mover, err));
	mover->count = 0;
	mover->progress->pulses++;
	return 0;
}

void mover_close(struct mover *mover)
{
	disk_close(mover->disk);
	free(mover->moves);
}
