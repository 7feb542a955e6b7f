/* What the two halves of `tierbench run` share. */
#pragma once

#include "cli/cli.h"

struct run_arguments {
	struct words operands, sets;
	const char *output, *label, *sysroot;
	bool in_lab, lab_sizes, dry_run, yes, resume;
	struct lab lab;
	char *command_line; /* as the user gave it */
	char *folder;
};

/* In run_here.c: plans, checks and runs it on this kernel, be that a server's or the guest's. */
int run_here(const struct run_arguments *args, const struct profile *profile, struct error *err);
