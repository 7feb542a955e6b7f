/*
 * A version 2 cgroup for the worker. It goes under our own if that is ours to manage, as when
 * systemd has delegated it or we are in a container, and otherwise at the top of the tree.
 */
#pragma once

#include "sys/idset.h"
#include "sys/journal.h"
#include "sys/process/cgroup_members.h"

/*
 * Turns on the memory, io and cpuset controllers, as far as they are offered. `*home` is where
 * cgroups can then be made, or stays NULL where cgroup2 is not mounted; the caller frees it.
 */
int cgroup_prepare(struct journal *journal, char **home, struct error *err);
/* Makes a cgroup, and closes all other nodes to it. Unwinding the journal removes it. */
int cgroup_create(struct journal *journal, const char *home, hwloc_const_bitmap_t nodes,
                  char **path, struct error *err);

/* Whether a cgroup that we make would have this controller. */
bool cgroup_offers(const char *root, const char *controller);
/* Whether the cgroup that ours are made in has this file. */
bool cgroup_home_has(const char *root, const char *file);
/* The tightest memory.high or memory.max on a cgroup or above it, or NAN. NULL is this process's.
 */
double cgroup_limit_bytes(const char *root, const char *cgroup);
/* The same at a path of the caller's choice, which must be beside that one. */
int cgroup_create_at(struct journal *journal, const char *path, hwloc_const_bitmap_t nodes,
                     struct error *err);
