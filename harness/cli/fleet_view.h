/* tierbench report, when it is given the results of many hosts. */
#pragma once

#include "cli/output.h"

int cli_report_fleet(const struct words *folders, const struct output *output, bool redacts,
                     bool is_strict, struct error *err);
