/* Which tier served the lookups, where hot and cold rows sat, and the model that makes that a time.
 */
#include "reports/pages/charts.h"
#include "reports/pages/costs.h"
#include "reports/pages/run/figures.h"
#include "reports/pages/run/section.h"

static const struct {
	const char *metric, *name;
} places[PLACE_COUNT] = {
	[PLACE_FAST] = { "fast_access_share", "Fast tier" },
	[PLACE_SLOW] = { "slow_access_share", "Slow tier" },
	[PLACE_POOL] = { "pool_access_share", "Pool" },
	[PLACE_SSD] = { "ssd_access_share", "SSD" },
};

/* The pool and the drive have a column only in a run that could use them. */
static bool is_in_use(const struct summary *policies, enum place place)
{
	if (place == PLACE_SSD)
		return figures_show_something(policies, "ssd_access_share") ||
		       figures_show_something(policies, "swapped_bytes");
	return place == PLACE_FAST || policies->run.tiers.nodes[place].count;
}

static struct table heat_map_of(const struct summary *policies, const struct summary_cell *cell)
{
	struct table table = table_with("Rows");

	table.style = TABLE_HEAT;
	table.caption = xstrdup(name_of(cell));
	for (enum place place = 0; place < PLACE_COUNT; place++)
		if (is_in_use(policies, place))
			table_add_column(&table, "%s", places[place].name);
	for_each(rows, cell->row_heat, cell->row_heat_count) {
		if (!(rows->row_share > 0) || isnan(rows->place_shares[PLACE_FAST]))
			continue;
		table_add(&table, "%s: %s of rows, %s of lookups",
		          row_heat_schema.names[rows->heat], units_percent(rows->row_share).text,
		          units_percent(rows->lookup_share).text);
		for (enum place place = 0; place < PLACE_COUNT; place++)
			if (is_in_use(policies, place))
				table_add(&table, "%.0f%%", 100 * rows->place_shares[place])
					->share = rows->place_shares[place];
	}
	return table;
}

static void add_heat_maps(struct document *doc, const struct summary *policies)
{
	size_t drawn = 0;

	doc->detail = DETAIL_FULL;
	for_each(cell, policies->cells, policies->cell_count) {
		if (!cell->row_heat_count || drawn == CHARTED_MAX)
			continue;
		if (!drawn++) {
			document_text(doc, TEXT_HEADING, "Where hot, warm and cold rows sit");
			document_text(
				doc, TEXT_PARAGRAPH,
				"The tier that held each group of rows at the end of the first "
				"trial. A hot row was used at least 8 times as often as the "
				"average row, and a cold row less than half as often.");
		}
		document_table(doc, heat_map_of(policies, cell));
	}
}

static void explain_recovery(struct document *doc, const struct summary *policies)
{
	auto_words struct words notes = { 0 };

	for_each(cell, policies->cells, MIN(policies->cell_count, CHARTED_MAX)) {
		const struct summary_metric *recovery = cell_metric(cell, "recovery_ns");

		if (cell->trials && recovery->reason && recovery->samples > 0)
			words_add(&notes, "%s has no recovery time, because %s.", name_of(cell),
			          recovery->reason);
	}
	document_list(doc, TEXT_NOTE, &notes);
}

static void add_model(struct document *doc, const struct summary *policies)
{
	const struct model_costs *costs = policies->run.costs;
	struct table *table;

	document_section(doc,
	                 &(struct section){
				 "model", "Inputs of the modelled slowdown",
				 "Modelled slowdown is an estimate, not a measurement. Each lookup "
				 "costs the latency of the tier that served it, and each byte "
				 "moved costs time at the bandwidth below. The cost per lookup is "
				 "then divided by the fast tier's latency. To use your own "
				 "hardware's values, set them under [costs] in the profile." });
	table = document_table(doc, costs_table());
	for (enum cost_kind kind = 0; kind < COST_KINDS; kind++)
		if (cost_is_latency(kind)
		            ? is_in_use(policies, (enum place)kind)
		            : kind == COST_MIGRATE_BANDWIDTH || is_in_use(policies, PLACE_SSD))
			costs_table_add(table, costs, kind);
}

/* With one tier and no swapping there is nothing to place. */
void placement_section(struct document *doc, const struct run_view *run)
{
	const struct summary *policies = &run->policies;
	auto_free char *names = NULL;

	if (!figures_exist(policies, "fast_access_share") ||
	    (!is_in_use(policies, PLACE_SLOW) && !is_in_use(policies, PLACE_SSD)))
		return;
	for (enum place place = 0; place < PLACE_COUNT; place++)
		if (is_in_use(policies, place))
			text_append(&names, " ", "%s", places[place].metric);
	text_append(&names, " ",
	            "best_fast_access_share pingpong_bytes recovery_ns modelled_slowdown");
	document_section(
		doc,
		&(struct section){
			"placement", "Placement",
			"The share of lookups that each tier served. For comparison, the best "
			"fixed placement is the share that the fast tier would have served if it "
			"had held the most used pages all the time. Ping-pong is an estimate of "
			"the data that moved to another memory tier and back again." });
	document_table(doc, figures_table(policies, names));
	explain_recovery(doc, policies);
	add_heat_maps(doc, policies);
	if (policies->run.costs && figures_exist(policies, "modelled_slowdown"))
		add_model(doc, policies);
}
