#include "workloads/stores/disk.h"

#include <liburing.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/vfs.h>

#include "base/file.h"
#include "base/units.h"
#include "sys/devices/scratch.h"

struct disk {
	const char *name;
	int fd, refusal;
	uint64_t block_bytes;
	struct io_uring ring;
	struct disk_transfer **waiting; /* without a ring */
	size_t waiting_count;
};

/* Each thread has a heap of its own, which would keep the pages that the plan gave to rows. */
static void free_test_block(char **block)
{
	madvise(*block, 2 * DISK_BLOCK_MAX, MADV_DONTNEED);
	free(*block);
}

/* By trying, as STATX_DIOALIGN needs Linux 6.1 and a filesystem that fills it in. */
static int find_block_bytes(struct disk *disk, uint64_t least, struct error *err)
{
	CLEANUP(free_test_block)
	char *block = must(aligned_alloc(DISK_BLOCK_MAX, 2 * DISK_BLOCK_MAX));

	memset(block, 1, 2 * DISK_BLOCK_MAX);
	if (fd_write_all(disk->fd, block, 2 * DISK_BLOCK_MAX) < 0)
		return fail_errno(err, "cannot write %s", disk->name);
	for (disk->block_bytes = least; disk->block_bytes <= DISK_BLOCK_MAX;
	     disk->block_bytes *= 2) {
		if (pread(disk->fd, block + disk->block_bytes, disk->block_bytes,
		          (off_t)disk->block_bytes) >= 0)
			return 0;
		if (errno != EINVAL)
			break;
	}
	return fail_errno(err, "cannot read %s", disk->name);
}

int disk_open(struct disk **disk, const char *name, const char *folder, uint64_t bytes,
              size_t depth, struct error *err)
{
	struct disk *self = *disk = xcalloc(1, sizeof(*self));
	struct statfs filesystem;
	uint64_t least = 512;

	self->name = name;
	self->refusal = -io_uring_queue_init((unsigned int)depth, &self->ring, 0);
	self->waiting = self->refusal ? xcalloc(depth, sizeof(struct disk_transfer *)) : NULL;
	TRY(scratch_create(folder, 0, NULL, NULL, &self->fd, err));
	/* Btrfs would serve a misaligned read from the page cache, and copy on write. */
	if (fstatfs(self->fd, &filesystem) == 0 && filesystem.f_type == BTRFS_SUPER_MAGIC) {
		least = (uint64_t)filesystem.f_bsize;
		ioctl(self->fd, FS_IOC_SETFLAGS, &(int){ FS_NOCOW_FL });
	}
	if (fallocate(self->fd, 0, 0, (off_t)bytes) == 0 || errno == EOPNOTSUPP)
		return find_block_bytes(self, least, err);
	(void)fail_errno(err, "cannot reserve %s in %s for %s", units_bytes((double)bytes).text,
	                 folder, name);
	return with_remedy(err, "free some space, or lower workload.size");
}

uint64_t disk_block_bytes(const struct disk *disk)
{
	return disk->block_bytes;
}

int disk_ring_refusal(const struct disk *disk)
{
	return disk->refusal;
}

static int enter(struct disk *disk, unsigned int awaited, struct error *err)
{
	int result = io_uring_submit_and_wait(&disk->ring, awaited);

	errno = -result;
	return result >= 0 || errno == EINTR || errno == EAGAIN
	               ? 0
	               : fail_errno(err, "io_uring failed for %s", disk->name);
}

int disk_submit(struct disk *disk, struct error *err)
{
	return disk->refusal || !io_uring_sq_ready(&disk->ring) ? 0 : enter(disk, 0, err);
}

void disk_start(struct disk *disk, struct disk_transfer *transfer)
{
	struct io_uring_sqe *entry;

	if (disk->refusal) {
		disk->waiting[disk->waiting_count++] = transfer;
		return;
	}
	entry = io_uring_get_sqe(&disk->ring);
	io_uring_prep_rw(transfer->writes ? IORING_OP_WRITE : IORING_OP_READ, entry, disk->fd,
	                 transfer->buffer, (unsigned int)transfer->bytes, transfer->offset);
	io_uring_sqe_set_data(entry, transfer);
}

static struct disk_transfer *make_by_hand(struct disk *disk)
{
	struct disk_transfer *transfer = disk->waiting[--disk->waiting_count];
	off_t offset = (off_t)transfer->offset;

	transfer->result = TEMP_FAILURE_RETRY(
		transfer->writes ? pwrite(disk->fd, transfer->buffer, transfer->bytes, offset)
				 : pread(disk->fd, transfer->buffer, transfer->bytes, offset));
	if (transfer->result < 0)
		transfer->result = -errno;
	return transfer;
}

int disk_reap(struct disk *disk, bool waits, struct disk_transfer **transfer, struct error *err)
{
	*transfer = disk->refusal && waits ? make_by_hand(disk) : NULL;
	while (!disk->refusal && !*transfer) {
		struct io_uring_cqe *completion;

		if (io_uring_peek_cqe(&disk->ring, &completion) != 0) {
			if (!waits)
				break;
			TRY(enter(disk, 1, err));
			continue;
		}
		*transfer = io_uring_cqe_get_data(completion);
		(*transfer)->result = completion->res;
		io_uring_cqe_seen(&disk->ring, completion);
		if ((*transfer)->result == -EAGAIN || (*transfer)->result == -EINTR)
			disk_start(disk, TAKE(*transfer));
	}
	return 0;
}

void disk_close(struct disk *disk)
{
	if (!disk)
		return;
	if (!disk->refusal)
		io_uring_queue_exit(&disk->ring);
	close_fd(&disk->fd);
	free(disk->waiting);
	free(disk);
}
