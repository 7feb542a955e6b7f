/* fio as load on the drive, beside each trial and outside the worker's cgroup. */
#pragma once

#include "model/fio.h"
#include "sys/journal.h"

/* Without a job, nothing here does anything. */
struct background {
	const struct fio_job *job;
	int file, output;
	pid_t pid;
};

int background_start(struct background *background, struct journal *journal, struct error *err);
/* Fails if fio has ended. */
int background_check(struct background *background, struct error *err);
/* It rests at the window's edges, so that the drive falls quiet and the counts are exact. */
void background_pause(const struct background *background, bool paused);
/* Adds its bytes so far to a reading, as "background". */
void background_read(const struct background *background, json_t *reading);
void background_stop(struct background *background);
