#include "reports/analysis/compare/comparison.h"

const char *const sample_unit_names[SAMPLE_UNITS] = { "trial", "run", "boot" };

static const struct schema sample_unit_schema = SCHEMA_ENUM(sample_unit_names);

static json_t *write_unit(const void *metric)
{
	return json_string(metric_unit_name(metric));
}

static const struct schema unit_schema = { sizeof(struct metric), .write = write_unit };

/* clang-format off */
#define SCHEMA_OWNER struct compared_side
static const struct schema side_schema = SCHEMA(
	FIELD(name), FIELD(runs), FIELD(boots), FIELD_OF("sample", unit, sample_unit_schema));
#undef SCHEMA_OWNER

/* The name, the policy and the params replace the model's. */
#define SCHEMA_OWNER struct compared_cell
static const struct schema cell_schema = SCHEMA(
	FIELD_POINTER("", model, result_cell_schema), FIELD(name), FIELD(policy), FIELD(params));
static const struct schema cell_name_schema = SCHEMA(FIELD(name));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct change
static const struct schema change_schema = SCHEMA(
	FIELD_POINTER("", cell, cell_schema), FIELD_OF("", move, move_schema),
	FIELD_POINTER("unit", move.metric, unit_schema), FIELD(gated),
	FIELD(delta), FIELD(low), FIELD(high), FIELD(confidence, .optional = true),
	FIELD(reason, .optional = true),
	FIELD(geometric, WHEN(is_measured)), FIELD(moved, WHEN(is_judged)),
	FIELD(uses_history, WHEN(decides)), FIELD(history_suffices, WHEN(decides)),
	FIELD(few_runs, WHEN(decides)),
	FIELD_AS("values.before", values[BEFORE], WHEN(decides)),
	FIELD_AS("values.after", values[AFTER], WHEN(decides)),
	FIELD_AS("trials_needed", needed, WHEN(needs[SAMPLE_TRIAL])),
	FIELD_AS("runs_needed", needed, WHEN(needs[SAMPLE_RUN])),
	FIELD_AS("boots_needed", needed, WHEN(needs[SAMPLE_BOOT])));
#undef SCHEMA_OWNER

static json_t *write_moved(const void *pointer)
{
	return schema_write(&change_schema, *(const struct change *const *)pointer);
}

static const struct schema moved_schema = { sizeof(struct change *), .write = write_moved };

#define SCHEMA_OWNER struct explanation
static const struct schema explanation_schema = SCHEMA(
	FIELD_POINTER("", cell, cell_name_schema),
	FIELD_LIST("moved", moved, moved_count, moved_schema));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct difference
static const struct schema difference_schema = SCHEMA(
	FIELD(what), FIELD_AS("before", values[BEFORE]), FIELD_AS("after", values[AFTER]));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct comparison
static const struct schema comparison_schema = SCHEMA(
	FIELD(format), FIELD_OF("verdict", verdict, change_verdict_schema), FIELD(finding),
	FIELD(threshold), FIELD(warnings), FIELD(missing),
	FIELD_LIST("comparisons", changes, change_count, change_schema),
	FIELD_LIST("explanations", explanations, explanation_count, explanation_schema),
	FIELD_OF("before", sides[BEFORE], side_schema), FIELD_OF("after", sides[AFTER], side_schema),
	FIELD(emulated), FIELD_LIST("differences", differences, difference_count, difference_schema),
	FIELD(gated), FIELD(confidence),
	FIELD_AS("counts.worse", counts[CHANGE_WORSE]),
	FIELD_AS("counts.better", counts[CHANGE_BETTER]),
	FIELD_AS("counts.same", counts[CHANGE_SAME]),
	FIELD_AS("counts.inconclusive", counts[CHANGE_INCONCLUSIVE]),
	FIELD_AS("counts.not-comparable", counts[CHANGE_NOT_COMPARABLE]),
	FIELD(corrupt, .optional = true), FIELD(strict));
#undef SCHEMA_OWNER
/* clang-format on */

json_t *comparison_write(const struct comparison *comparison)
{
	json_t *json = schema_write(&comparison_schema, comparison);

	/* Format 1 has no counts, rather than counts of 0, where there is no metric at all. */
	if (!comparison->change_count)
		json_object_clear(doc_get(json, "counts"));
	return json;
}

void comparison_free(struct comparison *comparison)
{
	for (enum side side = BEFORE; side < SIDES; side++) {
		free(comparison->sides[side].groups);
		for_each(cell, comparison->cells, comparison->cell_count)
			free(cell->found[side]);
		for_each(change, comparison->changes, comparison->change_count)
			free(change->values[side].items);
	}
	for_each(cell, comparison->cells, comparison->cell_count) {
		free(cell->name);
		free(cell->key);
		json_decref(cell->params);
	}
	for_each(change, comparison->changes, comparison->change_count)
		free(change->reason);
	for_each(explanation, comparison->explanations, comparison->explanation_count)
		free(explanation->moved);
	for_each(difference, comparison->differences, comparison->difference_count)
		schema_free(&difference_schema, difference);
	free(comparison->cells);
	free(comparison->changes);
	free(comparison->explanations);
	free(comparison->differences);
	free(comparison->finding);
	words_free(&comparison->new_cells);
	words_free(&comparison->idle_metrics);
	words_free(&comparison->warnings);
	words_free(&comparison->missing);
}

enum exit_status comparison_exit_status(const struct comparison *comparison)
{
	switch (comparison->verdict) {
	case CHANGE_BETTER:
	case CHANGE_SAME:
		return STATUS_OK;
	case CHANGE_INCONCLUSIVE:
		return comparison->strict ? STATUS_CANNOT_RUN : STATUS_OK;
	case CHANGE_WORSE:
		return STATUS_CHECK_FAILED;
	case CHANGE_CORRUPT:
		return STATUS_CORRUPTION;
	default:
		return STATUS_CANNOT_RUN;
	}
}
