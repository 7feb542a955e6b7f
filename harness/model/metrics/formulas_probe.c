/* The formulas of the probes. */
#include "base/units.h"
#include "model/metrics/formulas.h"

#define CALIBRATION_ERROR_MAX 0.025

double formula_probed(struct evaluation *e, const struct metric *metric)
{
	double value = doc_number(e->trial->window.probe, metric->source);

	return isnan(value) ? evaluation_missing(e, "the workload did none of that") : value;
}

double formula_verified(struct evaluation *e, UNUSED const struct metric *metric)
{
	return e->trial->worker.verified_bytes;
}

double formula_coverage(struct evaluation *e, UNUSED const struct metric *metric)
{
	const struct cell_facts *cell = evaluation_cell(e);
	double placed = 1;

	if (!cell->pair || !cell->spec.node)
		return NAN;
	if (e->manifest->facts.platform.node_count != 1)
		placed = reading_pages_on(e->end, cell->pair->memory_node) /
		         doc_number(e->end, "residency.sampled");
	return placed * (double)cell->spec.bytes / (double)cell->spec.node->free_bytes;
}

/* A log that stood still is the very thing that is being tested, so here that is a 0. */
static double over_known_amount(struct evaluation *e, double logged, double unit)
{
	double known = doc_number(e->trial->window.probe, "calibration_bytes");

	if (!isnan(logged) && unit > CALIBRATION_ERROR_MAX * known)
		return evaluation_missing(
			e, "the log counts in units of %s; calibrate with at least %s",
			units_bytes(unit).text, units_bytes(unit / CALIBRATION_ERROR_MAX).text);
	if (e->manifest->facts.tiers.drive_count > 1)
		return evaluation_missing(e, "tiers.ssd lies on several drives, so what each got "
		                             "is not known; calibrate each by itself");
	e->uncertainty = unit / known;
	return logged / known;
}

double formula_smart_ratio(struct evaluation *e, UNUSED const struct metric *metric)
{
	return over_known_amount(e,
	                         evaluation_change(e, "nvme.data_units_written") * SMART_UNIT_BYTES,
	                         SMART_UNIT_BYTES * doc_number(e->end, "nvme.drives"));
}

double formula_media_ratio(struct evaluation *e, UNUSED const struct metric *metric)
{
	return over_known_amount(e, evaluation_change(e, "nvme.media_write_bytes"),
	                         doc_number(e->end, "nvme.media_unit_bytes"));
}
