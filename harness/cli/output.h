/* Where, and in which format, report, compare and trend write. */
#pragma once

#include "cli/cli.h"
#include "reports/formats/format.h"

struct output {
	const char *format, *path; /* as given, or NULL */
	bool is_verbose;
};

/* clang-format off */
#define VERBOSE_FLAG(target) \
	{ "verbose", NULL, "Print the full text report, not just the answer", .present = &(target) }
#define OUTPUT_FLAGS(output, names) \
	{ "format", "NAME", "The output format: " names ". Default: chosen by the extension of the output file, or text", .value = &(output).format }, \
	{ "output", "FILE", "Write to this file instead of standard output", 'o', .value = &(output).path }, \
	VERBOSE_FLAG((output).is_verbose)
#define GATE_FLAGS(metrics, threshold) \
	{ "gate", "METRIC,...", \
	          "The gated metrics: those whose regression makes the command fail. Default: the headline metrics for " \
	          "write amplification, TLB flushes, tail latency, throughput, latency and bandwidth", .value = &(metrics) }, \
	{ "threshold", "SHARE", "The smallest relative change that counts as better or worse. Default: 2%", .value = &(threshold) }
/* clang-format on */

/*
 * The format named or, without a name, that of the file's extension, or else text. `inputs` is each
 * enum format_input that the command can give, and `what` names its report, as in "comparison".
 */
int output_choose(const struct output *output, const char *what, unsigned inputs,
                  const struct format **format, struct error *err);
/* For a report of several runs, which may not replace one run's own summary or report either. */
int output_report(const struct output *output, const struct format *format,
                  const struct report *report, struct error *err);
/* The `rest_hint` of its report: text for a terminal or a pipe is short, and text for a file whole.
 */
const char *output_rest_hint(const struct output *output);
/* The real folder that it goes to, whatever links lead there. The caller frees it. */
char *output_folder(const struct output *output);

/* It never overwrites a raw record. */
int output_write(const struct output *output, const char *text, struct error *err);
