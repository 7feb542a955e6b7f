/* The processes that are in a cgroup. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* The processes of a cgroup and of all beneath it. The caller frees the array. */
pid_t *cgroup_processes(const char *root, const char *folder, size_t *count);
/* Moves every process of one cgroup to another. */
int cgroup_move_all(const char *from, const char *to, struct error *err);
