/* The summaries of many runs, and how a cell of one is found in another. */
#pragma once

#include "model/summary/summary.h"
#include "reports/analysis/stats.h"

/* A cell, with what is needed to set it beside those of other runs. No text is NULL. */
struct result_cell {
	const struct summary_cell *summary;
	char *name;
	char *point; /* identifies its workload and sweep point */
	char *key;   /* identifies those and its policy */

	/* Of its run. */
	const char *path;
	const struct model_costs *costs; /* or NULL */
	bool is_emulated;
};

struct result {
	char *path;
	char *link;            /* to its HTML report, or NULL */
	char *comparison_link; /* to the page that the nightly gate left beside that, or NULL */
	bool was_worse;        /* than the baseline, by that comparison */
	char *problem;         /* why it could not be read, or NULL; it then has no cells */
	bool is_explained;     /* the problem is in the words of whatever started the run */
	bool is_of_a_run; /* with a problem: a run was here, and this is no stray file or folder */

	/* Its host name, kernel, boot, label and start are never NULL. */
	struct summary summary;
	struct result_cell *cells;
	size_t cell_count;
};

struct results {
	struct result *items;
	size_t count;
};

/* A cell's name, workload, policy and params; and a metric as its name. Both are only written. */
extern const struct schema result_cell_schema, metric_name_schema;

/* Takes over the summary. The result may move when another is added, but its cells stay. */
struct result *results_add(struct results *results, const char *path, struct summary *summary);
/* Oldest first. */
void results_sort(struct results *results);
void results_free(struct results *results);

#define auto_results CLEANUP(results_free)

/* Whether they are of one run, though perhaps of two copies of it. */
bool results_are_same(const struct result *a, const struct result *b);

/* The `point` of a cell that has these. The caller frees it. */
char *result_point(const char *workload, const json_t *params);
/* The cell of a run that has the same key as `like`, or NULL. */
const struct result_cell *result_find_cell(const struct result *result,
                                           const struct result_cell *like);

/* In these two, `cell` may be NULL. */
bool result_cell_is_valid(const struct result_cell *cell);
/* Whether it is valid and did the same work as `model`, so that their figures can be compared. */
bool result_cell_is_like(const struct result_cell *cell, const struct result_cell *model);
/* The trials' values, sorted; or, if the summary has none, the median. */
struct sample result_cell_values(const struct result_cell *cell, const struct metric *metric);

static inline double result_cell_median(const struct result_cell *cell, const struct metric *metric)
{
	return cell_median(cell->summary, metric->name);
}
