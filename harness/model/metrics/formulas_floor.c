/* The formulas that read the floor, which the worker computed from the window's access stream. */
#include <inttypes.h>

#include "model/metrics/formulas.h"

#define RATED_LIFE_NS (5 * 365.25 * 86400e9)

static double first_of(const struct numbers *numbers)
{
	return numbers->count ? numbers->items[0] : NAN;
}

/* What the policy moves. An accelerator holds rows, so pages would bound nothing. */
static enum grain own_grain(const struct evaluation *e)
{
	return doc_get(e->end, "work.store_slots") || doc_get(e->end, "work.cache_lookups")
	               ? GRAIN_ROW
	               : GRAIN_PAGE;
}

/* Also notes the grain, and how the floor was found. */
static const struct floor_traffic *use_floor(struct evaluation *e, enum grain grain)
{
	const struct floor_traffic *traffic = floor_at(e->trial->worker.floor, grain);
	const char *name = grain_names[grain];

	e->grain = grain;
	if (traffic->one_in > 1)
		SET_METHOD(e, "computed at %s grain; an estimate from one %s in %" PRIu64, name,
		           name, traffic->one_in);
	else
		SET_METHOD(e, "computed at %s grain, exactly", name);
	return traffic;
}

double formula_floor_refills(struct evaluation *e, const struct metric *metric)
{
	return first_of(&use_floor(e, metric->grain)->refill_bytes);
}

double formula_floor_writes(struct evaluation *e, const struct metric *metric)
{
	return first_of(&use_floor(e, metric->grain)->write_bytes);
}

double formula_floor_memory(struct evaluation *e, UNUSED const struct metric *metric)
{
	return first_of(&e->trial->worker.floor->memory_bytes);
}

static double missing_for_zero_floor(struct evaluation *e)
{
	return evaluation_missing(e, "the floor is 0; a longer window has a higher one");
}

static double over_floor(struct evaluation *e, double measured, double least)
{
	if (evaluation_zswap_took_pages(e))
		return evaluation_missing(
			e, "zswap holds more than the memory that the floor assumes");
	return least == 0 ? missing_for_zero_floor(e) : measured / least;
}

double formula_refill_floor_ratio(struct evaluation *e, const struct metric *metric)
{
	double measured = formula_refill(e, metric);

	return over_floor(e, measured, first_of(&use_floor(e, own_grain(e))->refill_bytes));
}

double formula_write_floor_ratio(struct evaluation *e, const struct metric *metric)
{
	double measured = formula_tiering_writes(e, metric);

	return over_floor(e, measured, first_of(&use_floor(e, own_grain(e))->write_bytes));
}

/* The curve is convex, so the straight lines between its points err towards more memory. */
static double memory_for_writes(const struct floor_facts *floor, const struct numbers *writes,
                                double allowed)
{
	double enough = (double)floor->table_bytes, its_writes = 0;
	double short_of = 0, their_writes = INFINITY;

	for (size_t i = 0; i < MIN(floor->memory_bytes.count, writes->count); i++) {
		double size = floor->memory_bytes.items[i], written = writes->items[i];

		if (written <= allowed && size < enough) {
			enough = size;
			its_writes = written;
		} else if (written > allowed && size > short_of) {
			short_of = size;
			their_writes = written;
		}
	}
	return enough - (enough - short_of) * (allowed - its_writes) / (their_writes - its_writes);
}

double formula_slow_for_rating(struct evaluation *e, UNUSED const struct metric *metric)
{
	const struct floor_facts *floor = e->trial->worker.floor;
	const struct numbers *writes = &floor_at(floor, own_grain(e))->write_bytes;
	const struct cell_facts *cell = evaluation_cell(e);
	double allowed =
		formula_endurance_bytes(e) * evaluation_change(e, "work.run_ns") / RATED_LIFE_NS;

	if (isnan(allowed))
		return NAN;
	if (first_of(writes) == 0)
		return missing_for_zero_floor(e);
	/* A window may end with memory full of unwritten rows, which five years could not repeat.
	 */
	e->lower_bound = true;
	e->grain = own_grain(e);
	SET_METHOD(
		e,
		"computed at %s grain, for perfect foresight and five years at this window's pace",
		grain_names[e->grain]);
	return round(fmax(memory_for_writes(floor, writes, allowed) -
	                          (double)cell->bytes[TIER_FAST] - (double)cell->accelerator_bytes,
	                  0));
}
