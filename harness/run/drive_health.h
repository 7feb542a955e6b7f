/* Watches the drives under test for heat, critical warnings and failed I/O. */
#pragma once

#include "model/notice.h"
#include "model/profile/sections.h"
#include "sys/devices/drive.h"
#include "sys/devices/nvme_logs.h"

struct watched_drive {
	const char *name;
	struct nvme_drive nvme;
	struct nvme_wear first, latest;
};

/* Zeroed, it watches nothing. */
struct drive_health {
	const struct storage *storage;
	const struct tiers_section *limits;
	struct watched_drive *drives; /* those whose SMART log can be read */
	size_t count;
	int kernel_log;
	struct words controller_marks; /* how the log begins a message about each controller */
	uint64_t stalls;               /* timeouts and resets of those controllers, so far */
};

/* Adds to `notices`, which may be NULL, what it cannot watch. */
void drive_health_open(struct drive_health *health, const char *root, const struct storage *storage,
                       const struct tiers_section *limits, struct notices *notices);
void drive_health_close(struct drive_health *health);

/* Reads the SMART logs again. The next two judge the latest. */
int drive_health_refresh(struct drive_health *health, struct error *err);
int drive_health_check_heat(const struct drive_health *health, struct error *err);
int drive_health_check_warnings(const struct drive_health *health, struct error *err);

/* Fails if the kernel has logged an I/O error for them. Nothing else shows a failed swap write. */
int drive_health_check_errors(struct drive_health *health, struct error *err);
