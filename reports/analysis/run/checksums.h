/* The same data after the same steps must have one checksum, whatever the policy or threads. */
#pragma once

#include "model/summary/summary.h"

/* What a trial says of its data. */
struct data_evidence {
	size_t cell;
	double steps;
	char *checksum; /* or NULL */
	char *damage;   /* what it found wrong by itself, or NULL */
};

/* Gives what is needed of the trial. compare_checksums() frees it. */
struct data_evidence data_evidence_of(const struct trial *trial);
/* Takes every trial's, in the order that they ran. A cell with corrupt data becomes invalid. */
void compare_checksums(struct summary *summary, struct data_evidence *trials, size_t count);
