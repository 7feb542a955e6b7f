/* From the raw record of one run to its summary, and on to its report in any format. */
#pragma once

#include "model/record/record.h"
#include "model/summary/summary.h"
#include "reports/formats/format.h"

/* The numbers, the verdicts and their sentences. Free the summary even after a failure. */
int run_summarize(const struct record *record, struct summary *summary, struct error *err);
/* The summary is of that record. `rest_hint` is as in struct report. The caller frees the text. */
int run_render(const struct format *format, const struct summary *summary,
               const struct record *record, const char *rest_hint, char **text, struct error *err);
