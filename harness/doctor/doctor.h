/* Whether a machine can tier, and why not. It changes nothing. docs/doctor.md has the fields. */
#pragma once

#include "model/collector.h"
#include "run/notices.h"
#include "run/plan/plan.h"

struct doctor {
	const struct machine *machine;
	const struct profile
		*profile; /* a cell for each policy to judge, with the user's [tiers] */
	const struct collector *const *collectors;
	const char *ssd; /* a folder on the drive under test, or NULL */
};

/* Fails only on what the user asked for, such as a node that is not there. */
int doctor_examine(const struct doctor *doctor, json_t **result, struct error *err);

/* Its parts. Each adds its members to `findings`, and what is wrong to "problems" there. */
void doctor_add_nodes(const struct doctor *doctor, json_t *findings);
void doctor_add_devices(const struct doctor *doctor, json_t *findings);
void doctor_add_storage(const struct doctor *doctor, json_t *findings);
int doctor_add_collectors(const struct doctor *doctor, json_t *findings, struct error *err);

#define doctor_problem(findings, remedy, ...)                                                      \
	notice_add(doc_array(findings, "problems"), remedy, __VA_ARGS__)
