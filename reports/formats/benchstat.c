/* Each trial's gated metrics, for benchstat. Emulated times are left out. */
#include <ctype.h>

#include "reports/analysis/gate.h"
#include "reports/formats/format.h"

/* A name may have no space, and "/" and a final "-8" mean something. */
static void write_name_part(FILE *out, const char *before, const char *text)
{
	fputs(before, out);
	for (; *text; text++)
		fputc(isalnum((unsigned char)*text) || strchr(".:%+", *text) ? *text : '_', out);
}

static void write_trial(FILE *out, const struct cell_facts *cell, const char *unit, double figure)
{
	const char *key;
	json_t *value;

	write_name_part(out, "BenchmarkTierbench/workload=", cell->workload ?: "");
	write_name_part(out, "/policy=", cell->policy ?: "");
	json_object_foreach(cell->params, key, value) {
		auto_free char *number = xasprintf("%.15g", json_number_value(value));

		write_name_part(out, "/", key);
		write_name_part(out, "=", json_string_value(value) ?: number);
	}
	fprintf(out, " 1 %.15g %s\n", figure, unit);
}

static void write_metric(FILE *out, const struct summary *summary, const struct gate *gate,
                         const struct metric *metric)
{
	fprintf(out, "Unit %s better=%s\n", metric->name,
	        metric->better == BETTER_HIGHER ? "higher" : "lower");
	for_each(cell, summary->cells, summary->cell_count) {
		const struct numbers *values = &cell_metric(cell, metric->name)->values;

		if (gate_covers(gate, cell, metric))
			for_each(value, values->items, values->count)
				write_trial(out, &cell->facts, metric->name, *value);
	}
}

static void write_benchstat(FILE *out, const struct report *report)
{
	const struct platform *platform = &report->summary->run.platform;
	auto_free char *cpu = text_flatten(xstrdup(platform->cpu_model ?: ""));
	CLEANUP(gate_free) struct gate gate = gate_of_summary(report->summary);

	/* benchstat keeps results apart that differ in one of these, so the kernel is not one. */
	fprintf(out, "cpu: %s\nemulated: %s\n", cpu, platform->emulated ? "yes" : "no");
	for_each(metric, gate.metrics, gate.metric_count)
		write_metric(out, report->summary, &gate, *metric);
}

const struct format format_benchstat = { "benchstat", ".benchstat", FORMAT_OF_SUMMARY,
	                                 write_benchstat };
