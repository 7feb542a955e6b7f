/* A profile, read and checked: everything about a run that does not depend on the machine. */
#pragma once

#include "model/profile/capacity_section.h"
#include "model/profile/costs_section.h"
#include "model/profile/metric_sections.h"
#include "model/profile/pairs.h"
#include "model/profile/policy.h"
#include "model/profile/sections.h"
#include "model/workload.h"

/* One workload, policy and sweep point. */
struct cell {
	char *workload_name;
	const struct workload_type *type;
	struct settings workload, tier_settings;
	struct tiers_section tiers;
	struct policy policy;
	json_t *params;
	bool has_pair; /* a probe that has none cannot run here */
	struct node_pair pair;
};

struct profile {
	char *name;
	struct words files; /* its own and then its bases'; a built-in one has none */
	struct settings settings;
	struct run_section run;
	struct model_costs costs;
	struct capacity_section capacity;
	struct app_metrics app_metrics;
	struct cell *cells; /* at least one; policies vary fastest */
	size_t cell_count;
	struct planned_check *checks; /* those that apply */
	size_t check_count;
	struct planned_device *device; /* that section, resolved; or NULL */
	struct fio_job *background;    /* likewise */
	const struct workload_type *const *types;
};

struct profile_request {
	const char *source;       /* a path, or a built-in profile's name */
	const struct words *sets; /* each "section.key=value" */
	bool lab_sizes;           /* let [lab.SECTION] override [SECTION] */
	const struct workload_type *const *types;
	const char *text; /* if not NULL, the profile itself; `source` then only names it */
};

/* Call profile_free() even after a failure. */
int profile_load(struct profile *profile, const struct profile_request *request, struct error *err);
/* Makes the cells anew, with one of each probe for every pair of nodes that it wants. */
int profile_bind(struct profile *profile, const struct node_pairs *pairs, struct error *err);
/* Adds the profile's `files`, without loading all of it. */
int profile_list_files(const char *source, struct words *files, struct error *err);
void profile_free(struct profile *profile);

/* The settings in force, as {section: {key: value}}. */
json_t *profile_to_json(const struct profile *profile);

/* For profile.c: expands the settings into cells, and reads the checks. */
int profile_make_cells(struct profile *profile, const struct node_pairs *pairs, struct error *err);
int profile_make_checks(struct profile *profile, struct error *err);
int profile_read_device(struct profile *profile, struct error *err);
/* The NAME of each [KIND.NAME] section. */
void profile_section_names(const struct profile *profile, const char *kind, struct words *names);
