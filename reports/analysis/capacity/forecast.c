/* The curves, and the measured points beside them. */
#include "model/profile/sections.h"
#include "reports/analysis/capacity/search.h"

#define CURVE_STEPS_MAX 32
#define CURVE_POINTS_MAX 64
#define SECONDS_A_DAY 86400

static struct prediction predict(const struct capacity_question *question,
                                 const struct predictor *predictor, uint64_t fast_bytes,
                                 uint64_t slow_bytes, bool is_as_given)
{
	const struct capacity_section *options = &question->options;
	struct prediction prediction =
		predictor_ask(predictor, fast_bytes, slow_bytes, is_as_given);

	if (predictor->basis == BASIS_LOOKUPS)
		prediction.modelled_slowdown = costs_slowdown(&question->costs, &prediction.lookup);
	if (!isnan(prediction.refill_bytes)) {
		prediction.refill_bytes_per_s = prediction.refill_bytes * question->lookups_per_s;
		prediction.write_bytes_per_s =
			prediction.lookup.ssd_write_bytes * question->lookups_per_s;
	}
	prediction.drive_life_days = question->endurance_bytes /
	                             (predictor->scale * prediction.write_bytes_per_s) /
	                             SECONDS_A_DAY;
	if (options->fast_price > 0)
		prediction.price = (options->fast_price * (double)fast_bytes +
		                    options->slow_price * (double)slow_bytes) /
		                   GIB;
	return prediction;
}

struct prediction capacity_predict(const struct capacity_question *question,
                                   const struct predictor *predictor, uint64_t fast_bytes,
                                   uint64_t slow_bytes)
{
	return predict(question, predictor, fast_bytes, slow_bytes, false);
}

static double error_of(double predicted, double measured)
{
	return predicted == measured ? 0 : predicted / measured - 1;
}

void capacity_add_measured(struct capacity *capacity, const struct summary_cell *cell,
                           const struct predictors *predictors, bool is_of_the_curves)
{
	const struct predictor *predictor = predictors->items;
	struct measured_point *point = APPEND(capacity->measured, capacity->measured_count);
	struct prediction prediction;

	/* One that is for a mechanism has the mechanism's name. */
	for_each(each, predictors->items, predictors->count)
		predictor = json_object_get(cell->facts.controllers, each->name) ? each : predictor;
	prediction = predict(&capacity->question, predictor, cell->facts.bytes[TIER_FAST],
	                     cell->facts.bytes[TIER_SLOW], true);
	/* A KV cache's policies share its hits, but not its traffic. */
	if (predictor->basis == BASIS_REQUESTS && !text_same(cell->facts.policy, predictor->policy))
		prediction.refill_bytes = prediction.lookup.ssd_write_bytes = NAN;
	*point = (struct measured_point){
		xstrdup(cell->facts.name ?: ""),
		xstrdup(cell->facts.policy ?: ""),
		predictor->name,
		prediction.fast_bytes,
		prediction.slow_bytes,
		.is_settled = cell->settled != ANSWER_NO,
		.is_of_the_curves = is_of_the_curves,
		.measured = { cell_median(cell, "fast_access_share"),
		              cell_median(cell, "ssd_access_share"),
		              cell_median(cell, "ssd_refill_bytes_per_lookup"),
		              cell_median(cell, "ssd_write_bytes_per_lookup"),
		              cell_median(cell, "modelled_slowdown"),
		              cell_median(cell, "kv_hit_share") },
		.predicted = { prediction.lookup.shares[PLACE_FAST],
		               prediction.lookup.shares[PLACE_SSD], prediction.refill_bytes,
		               prediction.lookup.ssd_write_bytes, prediction.modelled_slowdown,
		               prediction.hit_share },
	};
	point->refill_error = error_of(point->predicted.refill_bytes, point->measured.refill_bytes);
	point->write_error = error_of(point->predicted.write_bytes, point->measured.write_bytes);
	free(prediction.obstacle);
}

double capacity_measured_at(const struct capacity *capacity, const struct measured_point *point)
{
	double slow = (double)(point->fast_bytes + point->slow_bytes) -
	              (double)capacity->question.fast_bytes;

	return point->is_of_the_curves && slow >= 0 ? slow : NAN;
}

struct sizes {
	uint64_t items[CURVE_POINTS_MAX];
	size_t count;
};

static void add_size(struct sizes *sizes, double bytes)
{
	for_each(size, sizes->items, sizes->count)
		if ((double)*size == bytes)
			return;
	if (bytes >= 0 && sizes->count < CURVE_POINTS_MAX)
		sizes->items[sizes->count++] = (uint64_t)bytes;
}

/* Round sizes until all the data fits, and among them those that the page names. */
static struct sizes slow_sizes(const struct capacity *capacity)
{
	const struct capacity_question *question = &capacity->question;
	double span = 0, step;
	struct sizes sizes = { 0 };

	for_each(forecast, capacity->forecasts, capacity->forecast_count)
		span = fmax(span, (double)forecast->predictor->ample_bytes -
		                          (double)question->fast_bytes);
	span = fmax(span, (double)capacity->data_bytes / 4);
	step = exp2(ceil(log2(fmax(span / CURVE_STEPS_MAX, MIB))));
	for (int i = 0; (i - 1) * step < span; i++)
		add_size(&sizes, i * step);
	add_size(&sizes, (double)question->slow_bytes);
	if (capacity->forecasts->recommended &&
	    capacity->forecasts->recommended->fast_bytes == question->fast_bytes)
		add_size(&sizes, (double)capacity->forecasts->recommended->slow_bytes);
	for_each(point, capacity->measured, capacity->measured_count)
		add_size(&sizes, capacity_measured_at(capacity, point));
	qsort(sizes.items, sizes.count, sizeof(*sizes.items), compare_uint64);
	return sizes;
}

static struct capacity_curve curve_of(const struct capacity *capacity,
                                      const struct forecast *forecast, uint64_t fast_bytes,
                                      const struct sizes *sizes)
{
	struct capacity_curve curve = { fast_bytes };

	for_each(slow_bytes, sizes->items, sizes->count)
		*APPEND(curve.points, curve.point_count) = capacity_predict(
			&capacity->question, forecast->predictor, fast_bytes, *slow_bytes);
	return curve;
}

void capacity_forecast(struct capacity *capacity, const struct predictors *predictors, size_t first)
{
	static const double other_fast_factors[] = { 0.25, 0.5, 2, 4 };
	const struct capacity_question *question = &capacity->question;
	struct sizes sizes;

	capacity->data_bytes = predictors->items->data_bytes;
	for (size_t i = 0; i < predictors->count; i++) {
		const struct predictor *predictor =
			&predictors->items[(first + i) % predictors->count];
		struct forecast *forecast = APPEND(capacity->forecasts, capacity->forecast_count);

		*forecast =
			(struct forecast){ predictor,
			                   predictor->name,
			                   predictor->known_error,
			                   predictor->evidence_bytes,
			                   predictor->overhead_bytes,
			                   .at = predict(question, predictor, question->fast_bytes,
			                                 question->slow_bytes, true) };
		words_extend(&forecast->cautions, &predictor->cautions);
		search_sizes(forecast, question);
	}
	sizes = slow_sizes(capacity);
	for_each(forecast, capacity->forecasts, capacity->forecast_count) {
		forecast->curve = curve_of(capacity, forecast, question->fast_bytes, &sizes);
		for_each(factor, other_fast_factors, ARRAY_SIZE(other_fast_factors)) {
			double fast = *factor * (double)question->fast_bytes;

			if (fast >= FAST_TIER_BYTES_MIN && fast / 2 < (double)capacity->data_bytes)
				*APPEND(forecast->other_curves, forecast->other_curve_count) =
					curve_of(capacity, forecast, (uint64_t)fast, &sizes);
		}
	}
}
