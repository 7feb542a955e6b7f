/* Where, and in which format, report, compare and trend write. */
#pragma once

#include "cli/cli.h"
#include "reports/formats/formats.h"
#include "reports/formats/view.h"

struct output {
	const char *format, *path; /* as given, or NULL */
};

/* clang-format off */
#define OUTPUT_FLAGS(output, names) \
	{ "format", "NAME", names ". Default: by the output's extension, or text", .value = &(output).format }, \
	{ "output", "FILE", "Write here instead of to stdout", 'o', .value = &(output).path }
#define GATE_FLAGS(metrics, threshold) \
	{ "gate", "METRIC,...", "The metrics that decide. Default: the WAFs, TLB share, P99s, throughput, latency and bandwidth", .value = &(metrics) }, \
	{ "threshold", "SHARE", "The smallest change that matters. Default: 2%", .value = &(threshold) }
/* clang-format on */

/* Without a name, the file's extension decides, and failing that it is text. */
int output_format(const struct output *output, const struct report_format **format,
                  struct error *err);
/* The same, of a format that a view has. */
int output_view_format(const struct output *output, const struct view *view, const char **name,
                       struct error *err);
int output_write(const struct output *output, const char *text, struct error *err);
int output_write_view(const struct output *output, const struct view *view, const json_t *doc,
                      struct error *err);
/* Gives each result that has an HTML report a "link" to it, from where the output goes. */
void output_link(const struct output *output, json_t *results);
