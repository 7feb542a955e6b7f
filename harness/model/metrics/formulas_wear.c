/* The formulas that read the drive's own logs. */
#include "base/units.h"
#include "model/metrics/formulas.h"

#define NAND_ERROR_MAX 0.05
#define WEAR_PERCENT_MIN 3 /* below this, SMART's whole percent is too coarse to project from */
#define NS_PER_DAY 86400e9

double formula_smart(struct evaluation *e, UNUSED const struct metric *metric)
{
	double bytes = evaluation_change(e, "nvme.data_units_written") * SMART_UNIT_BYTES;

	e->uncertainty = SMART_UNIT_BYTES * doc_number(e->end, "nvme.drives");
	if (bytes == 0 && evaluation_change(e, "nvme.block_write_bytes") > 2 * e->uncertainty)
		return evaluation_missing(
			e, "SMART did not move while the drive was written; measure for longer");
	return bytes;
}

double formula_nand(struct evaluation *e, UNUSED const struct metric *metric)
{
	double media = evaluation_change(e, "nvme.media_write_bytes");

	if (isnan(media))
		return NAN;
	if (media == 0 && evaluation_change(e, "nvme.block_write_bytes") > 0)
		return evaluation_missing(
			e, "the media log did not move while the drive was written; measure "
			   "for longer");
	SET_METHOD(e, "%s", doc_text(e->end, "nvme.media_log"));
	e->uncertainty = fmax(doc_number(e->end, "nvme.media_unit_bytes"),
	                      fmax(doc_number(e->begin, "nvme.media_lag_bytes"),
	                           doc_number(e->end, "nvme.media_lag_bytes")));
	return media;
}

double formula_waf_nand(struct evaluation *e, const struct metric *metric)
{
	double host = formula_smart(e, metric), host_error = e->uncertainty;
	double media = formula_nand(e, metric), error = host_error / host + e->uncertainty / media;
	double block;

	e->uncertainty = NAN;
	if (isnan(host + media))
		return NAN;
	/* Without this, nothing shows whether the drive's logs lag. */
	block = evaluation_change(e, "nvme.block_write_bytes");
	if (isnan(block))
		return NAN;
	if (!(error <= NAND_ERROR_MAX))
		return evaluation_missing(
			e, "too little was written for the logs' rounding and lag; measure "
			   "for longer");
	if (fabs(host - block) > NAND_ERROR_MAX * block)
		return evaluation_missing(
			e, "SMART had not caught up with the block layer; raise run.log_settle");
	e->uncertainty = error * media / host;
	return media / host;
}

/* That of the window if it is known, or else that of the drive's life so far; or NAN. */
static double nand_waf(const struct evaluation *e)
{
	struct evaluation aside = *e;
	double waf = formula_waf_nand(&aside, NULL);

	if (isnan(waf))
		waf = doc_number(e->end, "nvme.media_write_bytes") /
		      (doc_number(e->end, "nvme.data_units_written") * SMART_UNIT_BYTES);
	return waf > 0 && isfinite(waf) ? waf : NAN;
}

/* In bytes that the host writes. A drive's own estimate is of what its media can take. */
double formula_endurance_bytes(struct evaluation *e)
{
	const struct run_tiers *tiers = &e->manifest->facts.tiers;
	/* Writes are summed over the drives, so endurance is too. Namespaces share a drive's. */
	double drives = fmin(doc_number(e->end, "nvme.drives"), (double)tiers->drive_count);
	double given = tiers->ssd_endurance_bytes * drives;
	double estimate = doc_number(e->end, "nvme.endurance_bytes") / nand_waf(e);
	double used = doc_number(e->end, "nvme.percent_used");
	const char *source = "tiers.ssd_endurance";

	if (isnan(given) && !isnan(estimate)) {
		given = estimate;
		source = "the drive's estimate for its media, over its NAND WAF";
	} else if (isnan(given) && used >= WEAR_PERCENT_MIN) {
		given = doc_number(e->end, "nvme.data_units_written") * SMART_UNIT_BYTES * 100 /
		        used;
		source = "the drive's wear so far";
	}
	if (isnan(given))
		return evaluation_missing(
			e, "the drive's endurance is unknown; set tiers.ssd_endurance");
	SET_METHOD(e, "projection from an endurance of %s TB (%s)", units_number(given / 1e12).text,
	           source);
	return given;
}

double formula_drive_life(struct evaluation *e, const struct metric *metric)
{
	double written = formula_ssd_writes(e, metric);

	if (written == 0)
		return evaluation_missing(e, "nothing was written to the drive");
	return formula_endurance_bytes(e) / written * evaluation_change(e, "work.run_ns") /
	       NS_PER_DAY;
}
