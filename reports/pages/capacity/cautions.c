#include "reports/pages/capacity/cautions.h"

#include "base/units.h"

static void caution_of_inputs(struct forecast *forecast, const struct capacity_question *question)
{
	const enum prediction_basis basis = forecast->predictor->basis;

	for (enum cost_kind kind = 0; basis == BASIS_LOOKUPS && kind < COST_KINDS; kind++)
		if (question->costs.of[kind].source == COST_EMULATED)
			words_add_once(&forecast->cautions,
			               "The slowdown is computed from times that were measured in "
			               "the lab, "
			               "where they are emulated. Do not buy on it.");
	if (question->options.max_slowdown > 0 && basis != BASIS_LOOKUPS)
		words_add(&forecast->cautions, "capacity.max_slowdown is ignored, as no slowdown "
		                               "is predicted for this workload.");
	if (question->options.min_hit_share > 0 && basis != BASIS_REQUESTS)
		words_add(&forecast->cautions,
		          "capacity.min_hit_share is ignored, as this workload is not a KV cache.");
}

static void caution_of_drive(struct forecast *forecast, const struct capacity_question *question,
                             const char *which, const struct prediction *sizes)
{
	const double most_bytes_per_s = question->costs.of[COST_SSD_WRITE_BANDWIDTH].value;
	const double scale = forecast->predictor->scale;
	const double data_bytes = isnan(sizes->cache_bytes)
	                                  ? (double)forecast->predictor->data_bytes
	                                  : sizes->cache_bytes;
	const double spilled_bytes =
		data_bytes - scale * (double)(sizes->fast_bytes + sizes->slow_bytes);

	if (sizes->obstacle)
		return;
	if (scale * sizes->write_bytes_per_s > most_bytes_per_s)
		words_add(&forecast->cautions,
		          "With the sizes %s, the drive would have to write %s/s, but is assumed "
		          "to manage "
		          "%s/s (costs.ssd_write_bandwidth). The job would then fall behind, and "
		          "the drive would last longer than is shown.",
		          which, units_bytes(scale * sizes->write_bytes_per_s).text,
		          units_bytes(most_bytes_per_s).text);
	if (spilled_bytes > question->drive_bytes)
		words_add(&forecast->cautions,
		          "With the sizes %s, %s do not fit in memory, which is more than the "
		          "drive holds (tiers.ssd_capacity).",
		          which, units_bytes(spilled_bytes).text);
}

void capacity_add_cautions(struct capacity *capacity)
{
	const struct capacity_question *question = &capacity->question;
	struct forecast *forecast = capacity->forecasts;
	const struct prediction *best = forecast->recommended, *given = &forecast->at;

	caution_of_inputs(forecast, question);
	caution_of_drive(forecast, question, "as given", given);
	if (best &&
	    (best->fast_bytes != given->fast_bytes || best->slow_bytes != given->slow_bytes))
		caution_of_drive(forecast, question, "to buy", best);
	/* The headline says this only if the sizes to buy write to the drive. */
	if (best && best->lookup.ssd_write_bytes == 0 && given->lookup.ssd_write_bytes > 0 &&
	    !isnan(question->endurance_bytes) && isnan(question->lookups_per_s))
		words_add(
			&forecast->cautions,
			"To predict the drive's life with the sizes as given, set capacity.rate.");
}
