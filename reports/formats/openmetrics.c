/*
 * Each valid cell's medians as OpenMetrics gauges, which Prometheus's own text format also reads.
 * That wants base units, spelt out: step_p99_ns becomes tierbench_step_p99_seconds.
 */
#include <ctype.h>

#include "model/summary/summary.h"
#include "reports/formats/format.h"

#define SECONDS_PER_DAY 86400

/* The caller frees it. */
static char *name_of(const struct metric *metric)
{
	auto_words struct words parts = { 0 };
	char *name = xstrdup("tierbench");

	words_split(&parts, metric->name, '_');
	for_each(part, parts.items, parts.count) {
		bool is_time = text_equal(*part, "ns") || text_equal(*part, "days");

		text_append(&name, "_", "%s",
		            is_time                  ? "seconds"
		            : text_equal(*part, "s") ? "second"
		                                     : *part);
	}
	return name;
}

static double in_base_unit(const struct metric *metric, double value)
{
	if (metric->unit == UNIT_NS)
		return value / 1e9;
	return metric->unit == UNIT_DAYS ? value * SECONDS_PER_DAY : value;
}

static void write_escaped(FILE *out, const char *text, const char *special)
{
	for (; *text; text++)
		fprintf(out, *text == '\n' ? "\\n" : strchr(special, *text) ? "\\%c" : "%c", *text);
}

static void write_label(FILE *out, const char *before, const char *name, const char *value)
{
	fputs(before, out);
	for (; *name; name++)
		fputc(isalnum((unsigned char)*name) ? tolower((unsigned char)*name) : '_', out);
	fputs("=\"", out);
	write_escaped(out, value ?: "", "\\\"");
	fputc('"', out);
}

static void start_family(FILE *out, const char *name, const char *help)
{
	fprintf(out, "# TYPE %s gauge\n# HELP %s ", name, name);
	write_escaped(out, help, "\\");
	fputc('\n', out);
}

static void start_sample(FILE *out, const char *name, const struct run_facts *run)
{
	fputs(name, out);
	write_label(out, "{", "profile", run->profile.name);
	write_label(out, ",", "host", run->platform.hostname);
	write_label(out, ",", "emulated", run->platform.emulated ? "true" : "false");
}

static void write_of_cell(FILE *out, const char *name, const struct summary *summary,
                          const struct summary_cell *cell, double figure)
{
	const char *key;
	json_t *value;

	start_sample(out, name, &summary->run);
	write_label(out, ",", "workload", cell->facts.workload);
	write_label(out, ",", "policy", cell->facts.policy);
	json_object_foreach(cell->facts.params, key, value) {
		auto_free char *number = xasprintf("%.15g", json_number_value(value));

		write_label(out, ",", key, json_string_value(value) ?: number);
	}
	fprintf(out, "} %.15g\n", figure);
}

static void write_metric(FILE *out, const struct summary *summary, const struct metric *metric)
{
	auto_free char *name = name_of(metric);
	bool has_started = false;

	for_each(cell, summary->cells, summary->cell_count) {
		double median = cell_median(cell, metric->name);

		if (!cell_is_valid(cell) || isnan(median))
			continue;
		if (!has_started)
			start_family(out, name, metric->help);
		has_started = true;
		write_of_cell(out, name, summary, cell, in_base_unit(metric, median));
	}
}

static bool is_proven_best(const struct summary *summary, const struct summary_cell *cell)
{
	for_each(contest, summary->contests, summary->contest_count)
		if (contest_has_winner(contest) && contest->cells[0] == cell)
			return true;
	return false;
}

/* A cell that did not count has no figures, so these are how a dashboard learns of it. */
static void write_states(FILE *out, const struct summary *summary)
{
	start_family(out, "tierbench_run_exit_status",
	             "The exit status of tierbench run; 0 is success");
	start_sample(out, "tierbench_run_exit_status", &summary->run);
	fprintf(out, "} %d\n", summary_exit_status(summary));

	start_family(out, "tierbench_cell_valid", "1 if every trial of the cell was valid");
	for_each(cell, summary->cells, summary->cell_count)
		write_of_cell(out, "tierbench_cell_valid", summary, cell, cell_is_valid(cell));
	start_family(out, "tierbench_cell_settled",
	             "1 if the cell's traffic reached a steady state in every trial");
	for_each(cell, summary->cells, summary->cell_count)
		write_of_cell(out, "tierbench_cell_settled", summary, cell,
		              cell->settled == ANSWER_YES);
	start_family(out, "tierbench_cell_proven_best", "1 if the cell is a proven winner");
	for_each(cell, summary->cells, summary->cell_count)
		write_of_cell(out, "tierbench_cell_proven_best", summary, cell,
		              is_proven_best(summary, cell));

	if (summary->check_count)
		start_family(out, "tierbench_check_passed",
		             "1 if the check passed, perhaps with a warning");
	for_each(check, summary->checks, summary->check_count) {
		start_sample(out, "tierbench_check_passed", &summary->run);
		write_label(out, ",", "check", check->planned.name);
		fprintf(out, "} %d\n", !verdict_is_worse(check->judgement.verdict, VERDICT_WARN));
	}
}

static void write_openmetrics(FILE *out, const struct report *report)
{
	write_states(out, report->summary);
	for_each_metric_of(metric, report->summary) write_metric(out, report->summary, metric);
	fputs("# EOF\n", out);
}

const struct format format_openmetrics = { "openmetrics", ".prom", FORMAT_OF_SUMMARY,
	                                   write_openmetrics };
