/* Reads a profile's [costs] section, and the stored result that it may name. */
#pragma once

#include "base/option.h"
#include "model/record/costs.h"

/* The first COST_KINDS rows are in the order of enum cost_kind. */
extern const struct option_row costs_options[];

/* `profile` is all of its settings. A key that is given wins over what `from` measured. */
int costs_section_read(const struct settings *profile, struct model_costs *costs,
                       struct error *err);
