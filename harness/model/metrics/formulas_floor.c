/* The formulas that read the floor, which the worker computed from the window's access stream. */
#include "base/text.h"
#include "model/metrics/evaluation.h"
#include "model/metrics/formulas.h"

#define RATED_LIFE_NS (5 * 365.25 * 86400e9)

static const json_t *floor_of(const struct evaluation *e)
{
	return doc_get(e->trial, "worker.floor");
}

/* What the policy moves. An accelerator holds rows, so pages would bound nothing. */
static const char *own_grain(const struct evaluation *e)
{
	return doc_get(e->end, "work.store_slots") || doc_get(e->end, "work.cache_lookups")
	               ? "row"
	               : "page";
}

static double at_own_memory(struct evaluation *e, const char *grain, const char *kind)
{
	const json_t *floor = doc_get(floor_of(e), grain);

	if (doc_count(floor, "one_in") > 1)
		SET_METHOD(e, "computed at %s grain; an estimate from one %s in %.0f", grain, grain,
		           doc_number(floor, "one_in"));
	else
		SET_METHOD(e, "computed at %s grain, exactly", grain);
	return doc_number(json_array_get(doc_get(floor, kind), 0), "");
}

/* The source is like "page.refill_bytes". */
double formula_floor(struct evaluation *e, const struct metric *metric)
{
	return at_own_memory(e, text_after(metric->source, "page.") ? "page" : "row",
	                     strchr(metric->source, '.') + 1);
}

double formula_floor_memory(struct evaluation *e, UNUSED const struct metric *metric)
{
	return doc_number(json_array_get(doc_get(floor_of(e), "memory_bytes"), 0), "");
}

/* The source is the measured metric, and `per` the floor. */
double formula_floor_ratio(struct evaluation *e, const struct metric *metric)
{
	double measured = evaluation_of(e, metric->source),
	       least = at_own_memory(e, own_grain(e), metric->per);

	if (doc_count(e->end, "vmstat.zswpout") >
	    doc_count(doc_get(e->trial, "readings.start"), "vmstat.zswpout"))
		return evaluation_missing(
			e, "zswap holds more than the memory that the floor assumes");
	return least == 0
	               ? evaluation_missing(e, "the floor is 0; a longer window has a higher one")
	               : measured / least;
}

/* The curve is convex, so the straight lines between its points err towards more memory. */
double formula_slow_for_rating(struct evaluation *e, UNUSED const struct metric *metric)
{
	const json_t *sizes = doc_get(floor_of(e), "memory_bytes"),
		     *writes = doc_get(doc_get(floor_of(e), own_grain(e)), "write_bytes");
	const json_t *cell =
		json_array_get(doc_get(e->manifest, "cells"), doc_count(e->trial, "cell"));
	double allowed =
		formula_endurance_bytes(e) * evaluation_change(e, "work.run_ns") / RATED_LIFE_NS;
	double enough = doc_number(floor_of(e), "table_bytes"), its_writes = 0, short_of = 0,
	       their_writes = INFINITY;

	if (isnan(allowed))
		return NAN;
	if (doc_number(json_array_get(writes, 0), "") == 0)
		return evaluation_missing(e, "the floor is 0; a longer window has a higher one");
	/* A window may end with its memory full of unwritten rows, which five years could not
	 * repeat. */
	e->lower_bound = true;
	for (size_t i = 0; i < json_array_size(sizes); i++) {
		double size = doc_number(json_array_get(sizes, i), ""),
		       written = doc_number(json_array_get(writes, i), "");

		if (written <= allowed && size < enough) {
			enough = size;
			its_writes = written;
		} else if (written > allowed && size > short_of) {
			short_of = size;
			their_writes = written;
		}
	}
	SET_METHOD(
		e,
		"computed at %s grain, for perfect foresight and five years at this window's pace",
		own_grain(e));
	enough -= (enough - short_of) * (allowed - its_writes) / (their_writes - its_writes);
	return round(fmax(enough - doc_number(cell, "fast_bytes") -
	                          (double)doc_count(cell, "accelerator_bytes"),
	                  0));
}
