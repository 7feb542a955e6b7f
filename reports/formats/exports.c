/* The gated metrics, for benchstat and for github-action-benchmark. Emulated times are left out. */
#include <ctype.h>

#include "reports/formats/formats.h"
#include "reports/analysis/gate.h"

static bool covers(const struct gate *gate, const json_t *json, const struct metric *metric)
{
	struct summary_cell cell;
	bool is_covered;

	schema_read(&summary_cell_schema, json, &cell);
	is_covered = gate_covers(gate, &cell, metric);
	schema_free(&summary_cell_schema, &cell);
	return is_covered;
}

/* A name may have no space, and "/" and a final "-8" mean something. */
static void write_name_part(FILE *out, const char *before, const char *text)
{
	fputs(before, out);
	for (; *text; text++)
		fputc(isalnum((unsigned char)*text) || strchr(".:%+", *text) ? *text : '_', out);
}

static void write_benchmark_name(FILE *out, const json_t *cell)
{
	const char *key;
	json_t *value;

	write_name_part(out, "BenchmarkTierbench/workload=", doc_text(cell, "workload"));
	write_name_part(out, "/policy=", doc_text(cell, "policy"));
	json_object_foreach(doc_get(cell, "params"), key, value) {
		auto_free char *number = xasprintf("%.15g", json_number_value(value));

		write_name_part(out, "/", key);
		write_name_part(out, "=", json_string_value(value) ?: number);
	}
}

static int write_benchstat(FILE *out, const json_t *summary, UNUSED const struct record *record,
                           struct error *err)
{
	auto_free char *cpu = text_flatten(xstrdup(doc_text(summary, "platform.cpu_model")));
	CLEANUP(gate_free) struct gate gate = { 0 };
	const json_t *cell;
	size_t i;

	TRY(gate_init(&gate, NULL, NULL, err));
	/* benchstat keeps results apart that differ in one of these, so the kernel is not one. */
	fprintf(out, "cpu: %s\nemulated: %s\n", cpu,
	        doc_flag(summary, "platform.emulated") ? "yes" : "no");
	for (size_t m = 0; m < gate.metric_count; m++) {
		const struct metric *metric = gate.metrics[m];

		fprintf(out, "Unit %s better=%s\n", metric->name,
		        metric->better == BETTER_HIGHER ? "higher" : "lower");
		json_array_foreach(doc_get(summary, "cells"), i, cell) {
			const json_t *values =
				doc_get(summary_metric(cell, metric->name), "values");

			for (size_t t = 0; covers(&gate, cell, metric) &&
			                   t < json_array_size(values);
			     t++) {
				write_benchmark_name(out, cell);
				fprintf(out, " 1 %.15g %s\n",
				        json_number_value(json_array_get(values, t)), metric->name);
			}
		}
	}
	return 0;
}

/* Its customSmallerIsBetter has one direction for all, so a rate is given as its inverse. */
static void add_github_entry(json_t *entries, const json_t *cell, const struct metric *metric)
{
	CLEANUP(sample_free) struct sample trials = sample_from_json(doc_get(summary_metric(cell, metric->name), "values"));
	bool is_rate = metric->better == BETTER_HIGHER, of_bytes = metric->unit == UNIT_BYTES_PER_S;
	json_t *entry = json_object();

	for (size_t t = 0; is_rate && t < trials.count; t++)
		trials.values[t] = (of_bytes ? 1e9 * KIB : 1e9) / trials.values[t];
	sample_sort(&trials);
	doc_set_text(entry, "name", "%s: %s%s", doc_text(cell, "name"), is_rate ? "1 / " : "",
	             metric->name);
	doc_set_text(entry, "unit", "%s",
	             !is_rate   ? metric_unit_name(metric)
	             : of_bytes ? "ns/KiB"
	                        : "ns/lookup");
	doc_set_number(entry, "value", sample_median(&trials));
	if (trials.count)
		doc_set_text(entry, "range", "± %.3g",
		             (trials.values[trials.count - 1] - trials.values[0]) / 2);
	doc_set_text(entry, "extra", "median of %zu trials", trials.count);
	if (json_is_number(doc_get(entry, "value")))
		json_array_append(entries, entry);
	json_decref(entry);
}

static int write_github(FILE *out, const json_t *summary, const struct record *record,
                        struct error *err)
{
	CLEANUP(gate_free) struct gate gate = { 0 };
	auto_json json_t *entries = json_array();
	const json_t *cell;
	size_t i;

	TRY(gate_init(&gate, NULL, NULL, err));
	json_array_foreach(doc_get(summary, "cells"), i, cell)
		for (size_t m = 0; m < gate.metric_count; m++)
			if (covers(&gate, cell, gate.metrics[m]))
				add_github_entry(entries, cell, gate.metrics[m]);
	return json_format.write(out, entries, record, err);
}

const struct report_format benchstat_format = { "benchstat", ".benchstat", write_benchstat };
const struct report_format github_format = { "github-benchmark", ".github-benchmark",
	                                     write_github };
