/* The cells of one workload, arranged along the keys that a sweep varies. */
#pragma once

#include "reports/analysis/summary.h"

/* An object from each key that takes several values to an array of them, in the profile's order. */
json_t *sweep_axes(const json_t *cells, const char *workload);

/*
 * Gathers the workload's cells that differ only in the keys given, of which the second may be NULL.
 * It maps each group's name, its policy and other keys, to an array of cells.
 */
json_t *sweep_groups(const json_t *cells, const char *workload, const char *key,
                     const char *other_key);

/* The workloads of a summary's cells, each once, as an array. */
json_t *sweep_workloads(const json_t *cells);

static inline json_t *sweep_value(const json_t *cell, const char *key)
{
	return json_object_get(doc_get(cell, "params"), key);
}

/* A value as the profile had it, and a key without its section. */
struct label sweep_value_label(const json_t *value);
const char *sweep_key_label(const char *key);
