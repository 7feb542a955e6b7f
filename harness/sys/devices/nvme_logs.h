/* The wear and health of one NVMe drive. The only file that knows libnvme. */
#pragma once

#include "base/error.h"

#define NVME_DATA_UNIT_BYTES 512000.0

enum media_log {
	MEDIA_LOG_NONE,
	MEDIA_LOG_OCP,             /* 0xC0, in bytes */
	MEDIA_LOG_FDP,             /* 0x22, the statistics of Flexible Data Placement, in bytes */
	MEDIA_LOG_ENDURANCE_GROUP, /* 0x09, in units of 10^9 bytes */
};

struct nvme_drive {
	int fd;
	enum media_log media_log;
	uint16_t endurance_group; /* or 0 */
	bool has_group_log;
	uint8_t ocp_uuid_index;
	unsigned int warning_temperature_k; /* or 0 */
};

/* The logs' fields have 128 bits; a double keeps those of any real drive to well under a sector. */
struct nvme_wear {
	double data_units_written, media_errors;
	double media_bytes, media_unit_bytes; /* NAN without a media log */
	double endurance_bytes;               /* of its media; NAN if it gives no estimate */
	unsigned int percent_used, critical_warning, temperature_k;
};

/* Opens a namespace such as nvme0n1, and finds which logs its drive has. The caller closes it. */
int nvme_drive_open(struct nvme_drive *drive, const char *root, const char *name,
                    struct error *err);
/* Asks for the SMART log alone. */
int nvme_drive_read_smart(const struct nvme_drive *drive, struct nvme_wear *wear,
                          struct error *err);
int nvme_drive_read(const struct nvme_drive *drive, struct nvme_wear *wear, struct error *err);
