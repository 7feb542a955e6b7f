/* What formulas read a record with. Each gives NAN for what is missing, and notes why. */
#pragma once

#include "model/record/manifest.h"
#include "model/record/trial.h"

/* A formula's input, and what it has to say beside its value. */
struct evaluation {
	const struct manifest *manifest;
	const struct trial *trial;
	/* The two readings that a counter's change is taken between. */
	const json_t *begin, *end;

	char reason[512];   /* why the value is NAN */
	bool lacks_feature; /* the reason is that the cell does not have the metric's feature */
	char method[256];
	double samples, uncertainty; /* or NAN */
	bool lower_bound;
	enum grain grain; /* of the floor, where one was read */
};

/* Keeps the first reason, which is the root cause. */
PRINTF(2) double evaluation_missing(struct evaluation *e, const char *format, ...);
/* The same, with the record's own reason for lacking a path. */
double evaluation_absent(struct evaluation *e, const char *path);

/* Of a counter, between the two readings; and of a counter of pages, as bytes. */
double evaluation_change(struct evaluation *e, const char *path);
double evaluation_pages(struct evaluation *e, const char *path);
/* The change of a counter that a reading leaves out while it is 0. */
double evaluation_tally(const struct evaluation *e, const char *path);

/* At any time since the fill began. */
static inline bool evaluation_zswap_took_pages(const struct evaluation *e)
{
	return doc_count(e->end, "vmstat.zswpout") >
	       doc_count(e->trial->readings.start, "vmstat.zswpout");
}

static inline const struct cell_facts *evaluation_cell(const struct evaluation *e)
{
	return &e->manifest->cells[e->trial->cell].facts;
}

#define SET_METHOD(e, ...) snprintf((e)->method, sizeof((e)->method), __VA_ARGS__)
