#include "model/prediction.h"

#define SCHEMA_OWNER struct prediction
const struct schema prediction_schema = SCHEMA(
	FIELD(fast_bytes), FIELD(slow_bytes), FIELD(obstacle, .optional = true),
	FIELD_AS("beyond_evidence", is_beyond_evidence),
	FIELD_AS("kv_hit_share", hit_share, .optional = true), FIELD(cache_bytes, .optional = true),
	FIELD_AS("fast_access_share", lookup.shares[PLACE_FAST]),
	FIELD_AS("slow_access_share", lookup.shares[PLACE_SLOW]),
	FIELD_AS("ssd_access_share", lookup.shares[PLACE_SSD]),
	FIELD_AS("ssd_refill_bytes_per_lookup", refill_bytes),
	FIELD_AS("ssd_write_bytes_per_lookup", lookup.ssd_write_bytes),
	FIELD_AS("floor_refill_bytes_per_lookup", floor_refill_bytes),
	FIELD_AS("floor_write_bytes_per_lookup", floor_write_bytes),
	FIELD_AS("ssd_refill_bytes_per_s", refill_bytes_per_s),
	FIELD_AS("ssd_write_bytes_per_s", write_bytes_per_s), FIELD(modelled_slowdown),
	FIELD(drive_life_days), FIELD(price, .optional = true));
#undef SCHEMA_OWNER

struct predictor *predictors_add(struct predictors *predictors, const char *name, const char *title)
{
	struct predictor *predictor = &predictors->items[predictors->count++];

	*predictor = (struct predictor){ BASIS_LOOKUPS,
		                         name,
		                         title,
		                         .lookups_per_s = NAN,
		                         .scale = 1,
		                         .known_error = { NAN, NAN },
		                         .evidence_bytes = INFINITY,
		                         .working_set_bytes = NAN };
	return predictor;
}

struct prediction predictor_ask(const struct predictor *predictor, uint64_t fast_bytes,
                                uint64_t slow_bytes, bool is_as_given)
{
	struct prediction prediction = {
		fast_bytes,
		slow_bytes,
		is_as_given,
		.lookup.shares = { [PLACE_FAST] = NAN, [PLACE_SLOW] = NAN, [PLACE_SSD] = NAN },
	};

	prediction.lookup.ssd_write_bytes = prediction.refill_bytes = NAN;
	prediction.hit_share = prediction.cache_bytes = NAN;
	prediction.floor_refill_bytes = prediction.floor_write_bytes = NAN;
	prediction.refill_bytes_per_s = prediction.write_bytes_per_s = NAN;
	prediction.modelled_slowdown = prediction.drive_life_days = prediction.price = NAN;
	predictor->predict(predictor->state, &prediction);
	return prediction;
}

void predictors_free(struct predictors *predictors)
{
	for_each(predictor, predictors->items, predictors->count) {
		words_free(&predictor->cautions);
		words_free(&predictor->notes);
		if (predictor->state)
			predictor->free(predictor->state);
	}
	predictors->count = 0;
}
