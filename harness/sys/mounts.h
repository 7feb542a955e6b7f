/* Look-ups in the mount table, /proc/self/mountinfo. */
#pragma once

#include <sys/types.h>

#include "base/util.h"

/* All NULL if there is none. */
struct mount {
	char *point, *type;
	char *source; /* such as /dev/nvme0n1p2 */
	dev_t device;
	bool read_only;
};

/* The first filesystem of this type. */
struct mount mounts_of_type(const char *root, const char *type);
/* The filesystem that holds an absolute, resolved path. */
struct mount mounts_of_path(const char *root, const char *path);
void mount_free(struct mount *mount);

#define auto_mount CLEANUP(mount_free)
