/* A table for each part that only some runs have: input batches, tier 0, hints and so on. */
#pragma once

#include "reports/pages/probes.h"

/* Gives each table in turn to `write`, with its title. It has only the cells that have that part.
 */
void features_write(FILE *out, const json_t *summary, table_writer *write);
/* Adds what a reader must know of those parts. */
void features_describe(const json_t *summary, struct words *notes);
