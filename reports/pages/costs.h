/* The table of [costs], which every page with a modelled slowdown has. */
#pragma once

#include "model/record/costs.h"
#include "reports/document/table.h"

struct table costs_table(void);
void costs_table_add(struct table *table, const struct model_costs *costs, enum cost_kind kind);
