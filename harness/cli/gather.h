/* Reads the results that a command line names, for comparisons, trends and fleets. */
#pragma once

#include "reports/analysis/gate.h"

/* In a folder of results, this one holds the pinned baseline, and is not one of them. */
#define RESULTS_BASELINE "baseline"
/* Whatever started a run says in this file why it left no result. */
#define RESULTS_FAILURE_NOTE "failure.txt"

/*
 * Adds a result folder or summary file, or each of those in a folder of them. One that cannot be
 * read is added with its problem.
 *
 * With a gate, each is from summary.json if there is one, and then has just that gate's metrics.
 * With NULL it is whole, and rebuilt from the raw record if there is one. A result that
 * cannot be read gets a `problem`; only a failure of the system is an error.
 */
int gather_results(const char *path, const struct gate *lean, struct results *results,
                   struct error *err);
/* The same, but it is an error if any has a problem or there are none. */
int gather_all(const char *path, const struct gate *lean, struct results *results,
               struct error *err);
/* Links each result to its HTML report and its nightly comparison, by paths from `folder`, and
 * notes that comparison's verdict. */
void gather_links(struct results *results, const char *folder);

/* Whether a path is a folder of results, and not itself one. */
bool is_folder_of_results(const char *path);
