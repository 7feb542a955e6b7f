#include "workloads/capacity/predictors.h"

#include "workloads/capacity/blocks.h"
#include "workloads/capacity/footprint.h"
#include "workloads/capacity/rows.h"

static const struct kind {
	const char *type;
	int (*make)(struct predictors *predictors, const struct workload_spec *spec,
	            const struct capacity_section *options, struct error *err);
} kinds[] = {
	{ "embedding", predictors_of_rows },
	{ "kvcache", predictors_of_blocks },
};

static const struct kind *kind_of(const struct workload_spec *spec)
{
	for_each(kind, kinds, ARRAY_SIZE(kinds))
		if (text_same(kind->type, spec->type))
			return kind;
	return NULL;
}

bool predictors_exist_for(const struct workload_spec *spec)
{
	return kind_of(spec);
}

int predictors_of_spec(struct predictors *predictors, const struct workload_spec *spec,
                       const struct capacity_section *options, struct error *err)
{
	const struct kind *kind = kind_of(spec);

	return kind ? kind->make(predictors, spec, options, err)
	            : fail_input(err, "the %s workload has no access stream to predict from",
	                         spec->type ?: "");
}

int predictors_of_cell(struct predictors *predictors, const struct summary_cell *cell,
                       const struct capacity_section *options, struct error *err)
{
	return predictors_exist_for(&cell->facts.spec)
	               ? predictors_of_spec(predictors, &cell->facts.spec, options, err)
	               : predictors_of_footprint(predictors, cell, err);
}
