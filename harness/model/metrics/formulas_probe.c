/* The formulas of the probes. */
#include <string.h>

#include "model/metrics/evaluation.h"
#include "model/metrics/formulas.h"

#define CALIBRATION_ERROR_MAX 0.025

double formula_probed(struct evaluation *e, const struct metric *metric)
{
	double value = doc_number(e->trial, metric->source);

	return isnan(value) ? evaluation_missing(e, "the workload did none of that") : value;
}

double formula_coverage(struct evaluation *e, UNUSED const struct metric *metric)
{
	const json_t *cell =
		json_array_get(doc_get(e->manifest, "cells"), doc_count(e->trial, "cell"));
	auto_free char *path =
		xasprintf("residency.nodes.%.0f", doc_number(cell, "pair.memory_node"));
	double placed =
		json_array_size(doc_get(e->manifest, "platform.nodes")) == 1
			? 1
			: doc_number(e->end, path) / doc_number(e->end, "residency.sampled");

	return placed * doc_number(cell, "spec.bytes") / doc_number(cell, "spec.node.free_bytes");
}

/* A log that stood still is the very thing that is being tested, so here that is a 0. */
double formula_calibration(struct evaluation *e, const struct metric *metric)
{
	bool is_media = strstr(metric->source, "nand");
	double known = doc_number(e->trial, "probe.calibration_bytes");
	double unit = is_media ? doc_number(e->end, "nvme.media_unit_bytes")
	                       : SMART_UNIT_BYTES * doc_number(e->end, "nvme.drives");
	double logged =
		is_media ? evaluation_change(e, "nvme.media_write_bytes")
			 : evaluation_change(e, "nvme.data_units_written") * SMART_UNIT_BYTES;

	if (!isnan(logged) && unit > CALIBRATION_ERROR_MAX * known)
		return evaluation_missing(
			e, "the log counts in units of %s; calibrate with at least %s",
			units_bytes(unit).text, units_bytes(unit / CALIBRATION_ERROR_MAX).text);
	if (json_array_size(doc_get(e->manifest, "tiers.drives")) > 1)
		return evaluation_missing(e, "tiers.ssd lies on several drives, so what each got "
		                             "is not known; calibrate each by itself");
	e->uncertainty = unit / known;
	return logged / known;
}
