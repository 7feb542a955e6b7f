/* Finds out whether a machine can tier, and why not. It changes nothing. */
#pragma once

#include "model/collector.h"
#include "model/diagnosis.h"
#include "model/profile/profile.h"
#include "sys/machine.h"

struct doctor {
	const struct machine *machine;
	/* It has a cell for each policy to judge, with the user's [tiers]. */
	const struct profile *profile;
	const struct collector *const *collectors;
	const char *ssd; /* a folder on the drive under test, or NULL */
};

/*
 * Fails only on what the user asked for, such as a node that is not there. Call diagnosis_free()
 * even then.
 */
int doctor_examine(const struct doctor *doctor, struct diagnosis *diagnosis, struct error *err);

/* Its parts, a file each. Each fills its members of the diagnosis, and adds to the problems. */
int doctor_add_tiering(const struct doctor *doctor, struct diagnosis *diagnosis, struct error *err);
void doctor_add_nodes(const struct doctor *doctor, struct diagnosis *diagnosis);
void doctor_add_devices(const struct doctor *doctor, struct notices *problems);
void doctor_add_storage(const struct doctor *doctor, struct diagnosis *diagnosis);
int doctor_add_collectors(const struct doctor *doctor, struct diagnosis *diagnosis,
                          struct error *err);
