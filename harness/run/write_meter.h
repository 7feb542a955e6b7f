/* Counts what is written to all the machine's drives, by anyone. */
#pragma once

#include "sys/devices/drive.h"

struct write_meter {
	const char *root;
	struct storage drives;
	double *last_bytes; /* for each; NAN while it cannot be read */
	double block_bytes, first_swapped_pages;
	bool blind; /* to some drive */
};

void write_meter_start(struct write_meter *meter, const char *root);
/* Bytes since the start. Where a drive keeps no statistics, at least all that was swapped out. */
uint64_t write_meter_read(struct write_meter *meter);
void write_meter_free(struct write_meter *meter);
