#include "sys/devices/scratch.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/pattern.h"

int scratch_create(const char *folder, uint64_t bytes,
                   int (*watch)(void *context, struct error *err), void *context, int *fd,
                   struct error *err)
{
	auto_free uint64_t *chunk = must(aligned_alloc(page_size(), MIB));

	*fd = open(folder, O_TMPFILE | O_RDWR | O_DIRECT | O_CLOEXEC, 0600);
	for (uint64_t at = 0; *fd >= 0 && at < bytes; at += MIB) {
		pattern_fill(chunk, at, MIN(MIB, bytes - at));
		if (fd_write_all(*fd, chunk, MIN(MIB, bytes - at)) < 0)
			return fail_errno(err, "cannot write a data file in %s", folder);
		TRY(watch(context, err));
	}
	if (*fd >= 0 && fsync(*fd) == 0)
		return 0;
	(void)fail_errno(err, "cannot create a data file in %s", folder);
	return with_remedy(err, "set tiers.ssd to a folder that you can write, on a filesystem "
	                        "with O_DIRECT and O_TMPFILE");
}
