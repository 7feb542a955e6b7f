#include "reports/analysis/recommend/objectives.h"

/* The names of the metrics that serve, in order of preference, with spaces between. */
static const char *choices_for(const struct summary_cell *cell, const char *objective)
{
	const struct workload_spec *spec = &cell->facts.spec;

	if (json_string_value(json_object_get(spec->objectives, objective)))
		return json_string_value(json_object_get(spec->objectives, objective));
	switch (objective_named(objective)) {
	case OBJECTIVE_SPEED:
		if (cell_metric(cell, "lookups_per_s")->emulated)
			return "modelled_slowdown";
		/* At a fixed rate, all that keep up do the same number of lookups a second. */
		if (spec->rate > 0)
			return "step_p50_ns";
		return spec->command ? "lookups_per_s step_p50_ns window_ns" : "lookups_per_s";
	case OBJECTIVE_WRITES:
		return "waf_system ssd_write_bytes_per_lookup ssd_tiering_write_bytes";
	case OBJECTIVE_TAIL:
		return "step_p99_ns access_p99_ns";
	default:
		return objective;
	}
}

static const struct metric *first_usable(const struct ranking *cells, const char *choices)
{
	auto_words struct words names = { 0 };

	words_split(&names, choices, ' ');
	for_each(name, names.items, cells->count ? names.count : 0) {
		const struct metric *metric = cell_find_metric(cells->cells[0], *name);

		if (metric && ranking_can_use(cells, metric))
			return metric;
	}
	return NULL;
}

const struct metric *objective_metric(const struct ranking *cells, const char *objective)
{
	return cells->count ? first_usable(cells, choices_for(cells->cells[0], objective)) : NULL;
}

const struct metric *objective_first_choice(const struct summary_cell *cell, const char *objective)
{
	const char *choices = choices_for(cell, objective);
	auto_free char *first = must(strndup(choices, strcspn(choices, " ")));

	return cell_find_metric(cell, first);
}

const struct metric *objective_stand_in(const struct ranking *cells)
{
	return first_usable(cells, "lookups_per_s modelled_slowdown ssd_refill_bytes_per_lookup "
	                           "swap_out_bytes waf_system");
}
