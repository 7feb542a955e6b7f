#include "reports/pages/capacity/page.h"

#include "reports/pages/capacity/curves.h"
#include "reports/pages/capacity/sentences.h"
#include "reports/pages/costs.h"
#include "reports/pages/terms.h"

#define FIGURE_COLUMNS                                                                             \
	"Slow tier,Cache,Hit share,From DRAM,From SSD,Writes/lookup,Refills/s,Slowdown,Drive "     \
	"life,Price"
#define CURVE_ROWS_MAX 12

static void add_figures(struct table *table, const struct prediction *prediction)
{
	table_add(table, "%s%s", units_bytes((double)prediction->slow_bytes).text,
	          prediction->is_beyond_evidence ? "*" : "");
	table_add(table, "%s", units_bytes(prediction->cache_bytes).text);
	table_add(table, "%s", units_percent(prediction->hit_share).text);
	table_add(table, "%s", units_percent(prediction->lookup.shares[PLACE_FAST]).text);
	table_add(table, "%s", units_percent(prediction->lookup.shares[PLACE_SSD]).text);
	table_add(table, "%s", units_bytes(prediction->lookup.ssd_write_bytes).text);
	table_add(
		table, "%s",
		units_bytes(isnan(prediction->refill_bytes) ? prediction->refill_bytes_per_s : NAN)
			.text);
	table_add(table, "%s", slowdown_label(prediction->modelled_slowdown).text);
	table_add(table, "%s", life_label(prediction->drive_life_days).text);
	table_add(table, "%s", units_number(prediction->price).text);
}

static void add_choice(struct table *table, const char *what, const struct forecast *forecast,
                       const struct prediction *prediction, enum tone tone)
{
	if (!prediction || prediction->obstacle)
		return;
	table_add(table, "%s, %s", what, forecast->model)->tone = tone;
	table_add(table, "%s", units_bytes((double)prediction->fast_bytes).text);
	add_figures(table, prediction);
}

static void write_error(struct document *doc, const struct forecast *forecast)
{
	const struct known_error *error = &forecast->known_error;

	if (error->cells)
		document_text(doc, TEXT_NOTE,
		              "Accuracy: in %.0f configurations of %s that the tierbench project "
		              "measured, predicted SSD refills were off by at most %.0f%%, and SSD "
		              "writes by at most %.0f%%.",
		              (double)error->cells, forecast->predictor->title,
		              100 * error->refills, 100 * error->writes);
	else if (forecast->predictor->basis != BASIS_REQUESTS)
		document_text(doc, TEXT_NOTE,
		              "This prediction has not been checked against measurements.");
}

static void write_answer(struct document *doc, const struct capacity *capacity)
{
	struct table choices = table_with("Predicted,DRAM," FIGURE_COLUMNS);
	auto_free char *limits = capacity_limits_text(capacity->forecasts);

	document_section(doc, &(struct section){ "answer", .detail = DETAIL_ANSWER });
	for_each(forecast, capacity->forecasts, capacity->forecast_count) {
		add_choice(&choices, "to buy", forecast, forecast->recommended,
		           forecast == capacity->forecasts ? TONE_GOOD : TONE_NONE);
		add_choice(&choices, "closest", forecast, forecast->closest, TONE_NONE);
		add_choice(&choices, "more DRAM", forecast, forecast->with_more_fast, TONE_NONE);
		add_choice(&choices, "as given", forecast, &forecast->at, TONE_NONE);
	}
	capacity_draw_main_curve(doc, capacity);
	table_drop_silent_columns(&choices);
	document_table(doc, choices);
	for_each(forecast, capacity->forecasts, capacity->forecast_count)
		if (forecast->at.obstacle)
			document_text(doc, TEXT_WARNING,
			              "With the sizes as given, %s cannot run: %s.",
			              forecast->predictor->title, forecast->at.obstacle);
	document_list(doc, TEXT_WARNING, &capacity->forecasts->cautions);
	if (isfinite(capacity->forecasts->evidence_bytes) ||
	    capacity->forecasts->curve.points->is_beyond_evidence)
		document_text(
			doc, TEXT_NOTE,
			"The input is too short for a reliable prediction at some sizes. Where "
			"such a size is shown, it has a star, and it is never recommended.");
	document_text(doc, TEXT_NOTE,
	              "Requirements: %s. You can set your own under [capacity] in the profile.",
	              limits);
	write_error(doc, capacity->forecasts);
	if (!capacity->check_command)
		return;
	document_text(doc, TEXT_PARAGRAPH,
	              "To check the prediction, run this command (on hardware: as root, with "
	              "TIERBENCH_SSD set to a folder on the SSD):");
	document_text(doc, TEXT_CODE, "%s", capacity->check_command);
}

static void add_against(struct table *table, double measured, double error)
{
	table_add(table, "%s", units_bytes(measured).text);
	if (isfinite(error))
		table_add(table, "%+.0f%%", 100 * error);
	else
		table_add(table, "-");
}

static void write_measured(struct document *doc, const struct capacity *capacity)
{
	struct table table = table_with(
		"Configuration,DRAM,Slow tier,Hit share,Predicted,Refills,Error,Writes,Error");

	document_section(
		doc, &(struct section){ "measured", "Measured against predicted",
	                                "Refills and writes are measured SSD bytes per lookup. An "
	                                "error above 0 means that the prediction was too high.",
	                                DETAIL_ANSWER });
	for_each(point, capacity->measured, capacity->measured_count) {
		table_add(&table, "%s%s", point->cell,
		          point->is_settled ? "" : " (no steady state)");
		table_add(&table, "%s", units_bytes((double)point->fast_bytes).text);
		table_add(&table, "%s", units_bytes((double)point->slow_bytes).text);
		table_add(&table, "%s", units_percent(point->measured.hit_share).text);
		table_add(&table, "%s", units_percent(point->predicted.hit_share).text);
		add_against(&table, point->measured.refill_bytes, point->refill_error);
		add_against(&table, point->measured.write_bytes, point->write_error);
	}
	table_drop_silent_columns(&table);
	document_table(doc, table);
}

static void write_curves(struct document *doc, const struct capacity *capacity)
{
	const struct capacity_question *question = &capacity->question;

	document_section(
		doc, &(struct section){
			     "curves",
			     document_keep(
				     doc, "Predictions for each size of slow tier, with %s of DRAM",
				     units_bytes((double)question->fast_bytes).text) });
	/* Only a full document has charts. */
	doc->detail = DETAIL_FULL;
	if (!isnan(capacity->forecasts->at.floor_refill_bytes))
		document_text(doc, TEXT_PARAGRAPH,
		              "A dashed line is the least traffic possible: what a policy that "
		              "knew every future lookup would cause.");
	doc->detail = DETAIL_MAIN;
	capacity_draw_curves(doc, capacity);
	for_each(forecast, capacity->forecasts, capacity->forecast_count) {
		const struct capacity_curve *curve = &forecast->curve;
		struct table table = table_with(FIGURE_COLUMNS);

		for (size_t i = 0; i < curve->point_count; i++)
			if (!curve->points[i].obstacle &&
			    (i % divide_up(curve->point_count, CURVE_ROWS_MAX) == 0 ||
			     i + 1 == curve->point_count))
				add_figures(&table, &curve->points[i]);
		table_drop_silent_columns(&table);
		table.caption = xasprintf("Predicted under %s", forecast->predictor->title);
		document_table(doc, table);
	}
	document_section(doc, &(struct section){ "dram", "With other sizes of DRAM",
	                                         .detail = DETAIL_FULL });
	capacity_draw_other_fast_sizes(doc, capacity);
}

static void add_input(struct table *table, const char *name, const char *source, double value,
                      struct label label)
{
	if (isnan(value))
		return;
	table_add(table, "%s", name);
	table_add(table, "%s", source);
	table_add(table, "%s", label.text);
}

static void write_inputs(struct document *doc, const struct capacity *capacity)
{
	const struct capacity_question *question = &capacity->question;
	const double data = (double)capacity->data_bytes, fast = (double)question->fast_bytes;
	const enum prediction_basis basis = capacity->forecasts->predictor->basis;
	const bool has_lookups = basis == BASIS_LOOKUPS;
	struct table *table;

	document_section(doc, &(struct section){ "inputs", "The prediction's inputs" });
	table = document_table(doc, costs_table());
	add_input(table, "data", "the workload", data, units_bytes(data));
	add_input(table, "DRAM",
	          question->is_fast_of_this_machine ? "what this machine has free; set tiers.fast"
	                                            : "tiers.fast",
	          fast, units_bytes(fast));
	for_each(forecast, capacity->forecasts, has_lookups ? capacity->forecast_count : 0)
		add_input(table, "memory overhead (not data)", forecast->predictor->title, 0,
		          units_bytes((double)forecast->overhead_bytes));
	add_input(table, "lookups per second", question->rate_source, question->lookups_per_s,
	          units_count(question->lookups_per_s));
	add_input(table, "the drive's rated endurance", "tiers.ssd_endurance",
	          question->endurance_bytes, units_bytes(question->endurance_bytes));
	for (enum cost_kind kind = 0; has_lookups && kind < COST_KINDS; kind++)
		if (kind != COST_POOL_LATENCY)
			costs_table_add(table, &question->costs, kind);
	document_text(doc, TEXT_NOTE,
	              "Every figure is a prediction%s. Sizes are the memory that the workload "
	              "itself may use, so add what the kernel and other programs need.",
	              basis == BASIS_REQUESTS ? "" : " of the steady state");
	if (has_lookups)
		document_text(doc, TEXT_NOTE,
		              "The slowdown counts only the time spent on memory access, so a job "
		              "that also computes slows down by less. The prediction assumes that "
		              "promotion keeps the hottest data in DRAM, at no cost.");
	for_each(forecast, capacity->forecasts, capacity->forecast_count) {
		for_each(note, forecast->predictor->notes.items, forecast->predictor->notes.count)
			document_text(doc, TEXT_NOTE, "For %s: %s.", forecast->predictor->title,
			              *note);
		if (forecast != capacity->forecasts)
			write_error(doc, forecast);
	}
}

void capacity_page(struct document *doc, const struct capacity *capacity)
{
	doc->title = document_keep(doc, "Capacity for %s", capacity->question.subject);
	doc->headline = capacity->headline;
	doc->verdict = capacity->forecasts->recommended ? TONE_NONE : TONE_WARNING;
	write_answer(doc, capacity);
	write_measured(doc, capacity);
	write_curves(doc, capacity);
	write_inputs(doc, capacity);
	terms_explain(doc);
}
