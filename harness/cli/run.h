/* What `tierbench observe` and the two halves of `tierbench run` share. */
#pragma once

#include "cli/output.h"
#include "run/plan/planner.h"

struct run_arguments {
	struct words operands, sets;
	const char *output, *label, *sysroot, *like;
	bool requires_slow_tier, in_lab, lab_sizes, dry_run, yes, resume;
	struct finish_options finish;
	bool observes; /* so it takes no lock, and undoes nothing */
	struct lab lab;
	char *command_line;    /* as the user gave it */
	char *command_for_lab; /* the same with --lab, to suggest */
	char *folder;
};

/* Sets the command line and the result folder, which it refuses if it is in use. */
int run_arguments_complete(struct run_arguments *args, char **argv, const char *profile,
                           struct error *err);
void run_arguments_free(struct run_arguments *args);

/* In run_here.c: plans, checks and runs it on this kernel, be that a server's or the guest's. */
int run_here(const struct run_arguments *args, struct profile *profile, struct error *err);

/* In like.c: fills in, for each of the profile's cells, its sizes in the run at `path`. */
int like_load(const char *path, const struct profile *profile, const struct machine *machine,
              struct earlier_sizes *sizes, struct error *err);
