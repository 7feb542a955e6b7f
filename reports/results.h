/* Loads the summaries of many runs, for comparisons, trends and fleets. */
#pragma once

#include "reports/analysis/gate.h"
#include "reports/analysis/stats.h"

/* In a folder of results, this one holds the pinned baseline, and is not one of them. */
#define RESULTS_BASELINE "baseline"

/*
 * Appends a summary for a result folder or summary file, or for each of those in a folder of them.
 * Each gets its "path". One that cannot be read has only that, a "problem", and whether that
 * is "explained" by the script that ran it.
 *
 * With a gate, each has just that gate's metrics, and is from summary.json if there is one. With
 * NULL it is whole, and rebuilt from the raw record if there is one.
 */
void results_gather(const char *path, const struct gate *lean, json_t *results);
/* The same, but it is an error if any has a problem or there are none. */
int results_load(const char *path, const struct gate *lean, json_t *results, struct error *err);
/* Whether a path is a folder of results, and not itself one. */
bool results_are_in(const char *path);

/* Oldest first. */
void results_sort(json_t *results);
bool results_are_same(const json_t *a, const json_t *b);

/* What makes a cell the same cell in another run. The caller frees it. */
char *results_cell_key(const json_t *cell, bool with_policy);
/* The cell of a run with that key, or NULL. */
json_t *results_find_cell(json_t *summary, const char *key, bool with_policy);
/* A cell's name, or one made of its parts. The caller frees it. */
char *results_cell_name(const json_t *cell);
/* The trials' values of a metric or, if the summary has none, its median. */
struct sample results_values(const json_t *cell, const char *metric);
