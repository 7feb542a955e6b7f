/* Finds the drives that hold a folder, through partitions, device mapper, md and multipath. */
#pragma once

#include <sys/types.h>

#include "base/doc.h"
#include "base/error.h"
#include "base/text.h"

#define SECTOR_BYTES 512 /* in block statistics, whatever the drive's own sector size */

struct drive {
	char *name; /* nvme0n1 */
	char *model, *serial, *firmware;
	/* The block devices whose statistics add up to this drive's: its paths, or itself. */
	struct words accounts;
	/* Another namespace or path of a drive listed earlier, whose SMART log covers both. */
	bool shares_controller;
};

struct storage {
	char *top; /* "major:minor" of the whole device that the filesystem writes to */
	struct drive *drives;
	size_t count;
};

/* `folder` is absolute and resolved, and may also be a file. */
int storage_of_folder(const char *root, const char *folder, struct storage *storage,
                      struct error *err);
int storage_of_device(const char *root, dev_t device, struct storage *storage, struct error *err);
/* `node` is like /dev/nvme0n1p2. */
int storage_of_node(const char *root, const char *node, struct storage *storage, struct error *err);
/* Every physical drive of the machine whose name starts with the prefix. */
void storage_of_machine(const char *root, const char *prefix, struct storage *storage);
/* The drives of `part`, and every other NVMe namespace on the same hardware. */
void storage_of_whole_drives(const char *root, const struct storage *part, struct storage *whole);
void storage_free(struct storage *storage);

/* zram or a RAM disk. */
bool drive_is_memory(const char *name);

struct block_counts {
	uint64_t read_bytes, write_bytes, write_ios, in_flight;
	uint32_t write_ms; /* that writes have spent queued or in service; it wraps */
};

/* Adds the numbers of a `stat` file, or of a line of /proc/diskstats after its name. */
bool block_counts_add(struct block_counts *counts, const char *text);
int drive_add_counts(const char *root, const struct drive *drive, struct block_counts *counts,
                     struct error *err);
/* Summed over the drives, each write counted at one layer only. */
int storage_read_counts(const char *root, const struct storage *storage,
                        struct block_counts *counts, struct error *err);
