/* All that a run holds while it goes on. runner.h sets it up, and each trial works with it. */
#pragma once

#include "model/record/manifest.h"
#include "run/accelerator.h"
#include "run/background.h"
#include "run/card_watch.h"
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
	struct manifest *manifest;
	/* For trials = auto: from the record so far, marks the cells that need another trial. */
	int (*choose_cells)(const char *folder, bool *is_wanted, struct error *err);

	char *worker_path, *swap_path, *cgroup_home;
	int reserve; /* a file that keeps room for the report */
	int claim;   /* on the result folder, against a --resume */
	struct journal journal;
	struct accelerator accelerator;
	struct background background;
	struct hold hold;
	struct guard guard;
	struct card_watch cards;
	struct sampler sampler;
	struct progress progress;
	bool recorded; /* the folder exists, so there is something to report even after a failure */
};
