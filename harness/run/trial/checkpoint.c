#include "run/trial/checkpoint.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"

/* A shorter trial writes nothing. The kernel has committed the file's length 5 s after a write. */
#define FIRST_NS (10 * NS_PER_S)
#define PERIOD_NS (30 * NS_PER_S)

static bool shares_a_drive(dev_t device, const struct storage *tested)
{
	CLEANUP(storage_free) struct storage own = { 0 };
	struct error is_on_no_drive;

	if (!tested || storage_of_device("", device, &own, &is_on_no_drive) < 0)
		return false;
	for_each(drive, own.drives, own.count)
		for_each(other, tested->drives, tested->count)
			if (text_equal(drive->name, other->name))
				return true;
	return false;
}

void checkpoint_open(struct checkpoint *checkpoint, const char *folder,
                     const struct storage *tested)
{
	auto_free char *path = xasprintf("%s/samples.jsonl", folder);
	struct stat status;

	*checkpoint = (struct checkpoint){ open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOFOLLOW),
		                           .due_ns = clock_now_ns() + FIRST_NS };
	if (checkpoint->fd < 0 || fstat(checkpoint->fd, &status) < 0) {
		close_fd(&checkpoint->fd);
		return;
	}
	checkpoint->start = status.st_size;
	checkpoint->is_on_tested_drive = shares_a_drive(status.st_dev, tested);
}

/* It does not wait for the drive, which a trial may keep busy for longer than the guards can wait.
 */
static void save(struct checkpoint *checkpoint, const json_t *sample)
{
	auto_free char *line = doc_dump(sample, false);
	auto_free char *first = TAKE(checkpoint->first);
	auto_free char *lines = xasprintf("%s%s", first ?: "", line);

	/* After a torn line, another would make the file unreadable. */
	checkpoint->due_ns = fd_write_all(checkpoint->fd, lines, strlen(lines)) < 0
	                             ? UINT64_MAX
	                             : clock_now_ns() + PERIOD_NS;
	sync_file_range(checkpoint->fd, checkpoint->start, 0, SYNC_FILE_RANGE_WRITE);
	checkpoint->has_written = true;
}

void checkpoint_offer(struct checkpoint *checkpoint, json_t *sample)
{
	if (checkpoint->fd < 0)
		return;
	if (checkpoint->has_written && checkpoint->is_on_tested_drive)
		doc_set_count(sample, "checkpointed", 1);
	if (!checkpoint->has_written && !checkpoint->first)
		checkpoint->first = doc_dump(sample, false);
	else if (clock_now_ns() >= checkpoint->due_ns)
		save(checkpoint, sample);
}

void checkpoint_close(struct checkpoint *checkpoint)
{
	if (checkpoint->has_written)
		(void)!ftruncate(checkpoint->fd, checkpoint->start);
	close_fd(&checkpoint->fd);
	free(TAKE(checkpoint->first));
}
