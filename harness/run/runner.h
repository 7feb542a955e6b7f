/* Carries out a plan, and leaves the machine as it was. */
#pragma once

#include "run/accelerator.h"
#include "run/background.h"
#include "run/guard.h"
#include "run/progress.h"
#include "run/trial/sampler.h"
#include "sys/journal.h"

struct run {
	/* The caller sets these. */
	const struct plan *plan;
	const struct collector *const *collectors;
	const char *ssd;               /* the plan's, resolved; or NULL */
	const struct storage *storage; /* behind it; or NULL */
	const char *folder;
	json_t *manifest;

	char *worker_path, *swap_path, *cgroup_home;
	int reserve;
	struct journal journal;
	struct accelerator accelerator;
	struct background background;
	struct hold hold;
	struct guard guard;
	struct sampler sampler;
	struct progress progress;
	bool recorded; /* the folder exists, so there is something to report even after a failure */
};

/* A run that a guard stopped is no failure: its manifest says so. */
int run_execute(struct run *run, struct error *err);
