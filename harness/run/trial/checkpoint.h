/*
 * A long trial's samples, saved as it goes, so that a crash does not lose them all. They wait at
 * the end of samples.jsonl, and give way to the trial's own when it is over.
 */
#pragma once

#include "base/doc.h"
#include "sys/devices/drive.h"

struct checkpoint {
	int fd;
	off_t start; /* the file's length before the trial */
	uint64_t due_ns;
	bool is_on_tested_drive, has_written;
	char *first; /* sample of the trial, until it is saved */
};

/* `tested` may be NULL. A failure here costs only the checkpoints, so none is reported. */
void checkpoint_open(struct checkpoint *checkpoint, const char *folder,
                     const struct storage *tested);
/*
 * Saves the sample if one is due. Once the drive under test has been written to, each sample gets
 * "checkpointed", so that the WAF can leave those writes out.
 */
void checkpoint_offer(struct checkpoint *checkpoint, json_t *sample);
/* Takes back what was saved. */
void checkpoint_close(struct checkpoint *checkpoint);
