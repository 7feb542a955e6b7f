#include "reports/analysis/run/sweep.h"

struct label sweep_value_of(const struct summary_cell *cell, const char *key)
{
	const json_t *value = json_object_get(cell->facts.params, key);
	struct label label;

	if (json_is_number(value))
		snprintf(label.text, sizeof(label.text), "%.15g", json_number_value(value));
	else
		snprintf(label.text, sizeof(label.text), "%s", doc_text(value, ""));
	return label;
}

static bool is_in(const struct sweep *sweep, const struct summary_cell *cell)
{
	return text_equal(sweep->workload, cell->facts.workload ?: "");
}

/* Each of these three adds the one that it looks for, if that is not there yet. */
static struct sweep *sweep_for(struct sweeps *sweeps, const struct summary_cell *cell)
{
	struct sweep *added;

	for_each(sweep, sweeps->items, sweeps->count)
		if (is_in(sweep, cell))
			return sweep;
	added = APPEND(sweeps->items, sweeps->count);
	added->workload = cell->facts.workload ?: "";
	return added;
}

static struct sweep_axis *axis_for(struct sweep *sweep, const char *key)
{
	struct sweep_axis *added;

	for_each(axis, sweep->axes, sweep->axis_count)
		if (text_equal(axis->key, key))
			return axis;
	added = APPEND(sweep->axes, sweep->axis_count);
	*added = (struct sweep_axis){ key, strrchr(key, '.') ? strrchr(key, '.') + 1 : key };
	return added;
}

static struct sweep_slice *slice_for(struct sweep_slices *slices, const char *name)
{
	struct sweep_slice *added;

	for_each(slice, slices->items, slices->count)
		if (text_equal(slice->name, name))
			return slice;
	added = APPEND(slices->items, slices->count);
	added->name = xstrdup(name);
	return added;
}

static void drop_constant_axes(struct sweep *sweep)
{
	size_t kept = 0;

	for_each(axis, sweep->axes, sweep->axis_count) {
		if (axis->values.count > 1)
			sweep->axes[kept++] = *axis;
		else
			words_free(&axis->values);
	}
	sweep->axis_count = kept;
}

struct sweeps sweeps_of(const struct summary *summary)
{
	struct sweeps sweeps = { 0 };
	const char *key;
	json_t *value;

	for_each(cell, summary->cells, summary->cell_count) {
		struct sweep *sweep = sweep_for(&sweeps, cell);

		json_object_foreach(cell->facts.params, key, value)
			words_add_once(&axis_for(sweep, key)->values, "%s",
			               sweep_value_of(cell, key).text);
	}
	for_each(sweep, sweeps.items, sweeps.count)
		drop_constant_axes(sweep);
	return sweeps;
}

void sweeps_free(struct sweeps *sweeps)
{
	for_each(sweep, sweeps->items, sweeps->count) {
		for_each(axis, sweep->axes, sweep->axis_count)
			words_free(&axis->values);
		free(sweep->axes);
	}
	free(sweeps->items);
}

struct sweep_slices sweep_slices_of(const struct summary *summary, const struct sweep *sweep,
                                    const struct sweep_axis *first, const struct sweep_axis *second)
{
	struct sweep_slices slices = { 0 };

	for_each(cell, summary->cells, summary->cell_count) {
		auto_free char *name = xstrdup(cell->facts.policy ?: "");
		struct sweep_slice *slice;

		if (!is_in(sweep, cell) || cell->status == TRIAL_SKIPPED)
			continue;
		for_each(axis, sweep->axes, sweep->axis_count)
			if (axis != first && axis != second)
				text_append(&name, ", ", "%s=%s", axis->label,
				            sweep_value_of(cell, axis->key).text);
		slice = slice_for(&slices, name);
		*APPEND(slice->cells, slice->cell_count) = cell;
	}
	return slices;
}

void sweep_slices_free(struct sweep_slices *slices)
{
	for_each(slice, slices->items, slices->count) {
		free(slice->name);
		free(slice->cells);
	}
	free(slices->items);
}
