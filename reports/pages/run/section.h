/*
 * The sections of a run's page. To add one, write NAME_section() in a file of its own and give it a
 * line in RUN_SECTIONS. It then appears in every format, as far as its level of detail allows.
 */
#pragma once

#include "model/summary/summary.h"
#include "reports/pages/charts.h"

/* In the order of the page. */
#define RUN_SECTIONS(SECTION)                                                                      \
	SECTION(header)                                                                            \
	SECTION(card_answer)                                                                       \
	SECTION(answer)                                                                            \
	SECTION(probe_answer)                                                                      \
	SECTION(warnings)                                                                          \
	SECTION(hardware)                                                                          \
	SECTION(card_findings)                                                                     \
	SECTION(sweeps)                                                                            \
	SECTION(placement)                                                                         \
	SECTION(policies)                                                                          \
	SECTION(matrices)                                                                          \
	SECTION(curves)                                                                            \
	SECTION(checks)                                                                            \
	SECTION(health)                                                                            \
	SECTION(flow)                                                                              \
	SECTION(timelines)                                                                         \
	SECTION(tails)                                                                             \
	SECTION(features)                                                                          \
	SECTION(floor)                                                                             \
	SECTION(life)                                                                              \
	SECTION(reuse)                                                                             \
	SECTION(cost)                                                                              \
	SECTION(notes)                                                                             \
	SECTION(all_metrics)                                                                       \
	SECTION(setup)                                                                             \
	SECTION(terms)                                                                             \
	SECTION(cases)

/* One trial of each of the first cells. A brief report has none. */
struct histories {
	const struct manifest *manifest;
	struct trial *trials;
	size_t count;
	json_t *samples; /* an array of readings for each */
};

/* What sections are written from. */
struct run_view {
	const struct summary *summary;
	struct summary policies;     /* the same, without the probes' cells and findings */
	size_t contest_count;        /* among those */
	const struct metric *ranked; /* in the first of them that has a metric; or NULL */
	struct histories histories;
	bool is_emulated;
};

#define RUN_SECTION_DECLARATION(name)                                                              \
	void name##_section(struct document *doc, const struct run_view *run);
RUN_SECTIONS(RUN_SECTION_DECLARATION)

/* In names.c. "node 1 (the card)". The document keeps these texts. */
const char *node_title(struct document *doc, const struct run_view *run, int node);
/* A cell's name, but with a probe's nodes in words: "read on node 1 (the card)". */
const char *probe_title(struct document *doc, const struct run_view *run,
                        const struct summary_cell *cell);

static inline const char *name_of(const struct summary_cell *cell)
{
	return cell->facts.name ?: "";
}

static inline const char *or_unknown(const char *text)
{
	return text && *text ? text : "unknown";
}

static inline double number_at(const struct numbers *numbers, size_t index)
{
	return index < numbers->count ? numbers->items[index] : NAN;
}

/* What follows the title of an axis or a row that shows time. */
static inline const char *time_mark(const struct run_view *run)
{
	return run->is_emulated ? " (emulated)" : "";
}
