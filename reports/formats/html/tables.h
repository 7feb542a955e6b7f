/* A table as HTML, in each of its styles. */
#pragma once

#include "reports/document/table.h"

void html_table(FILE *out, const struct table *table);
