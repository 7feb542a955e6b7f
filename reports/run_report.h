/* The report of one run, in any format. */
#pragma once

#include "model/record/record.h"
#include "reports/formats/format.h"

/* The summary is of that record. The caller frees the text. */
int run_report_render(const struct format *format, const struct summary *summary,
                      const struct record *record, char **text, struct error *err);
