/* The tables of probes and of a qualification, which every layout shares. */
#pragma once

#include "reports/pages/tables.h"

typedef void table_writer(FILE *out, const char *title, const struct grid *grid);

/* A line for each card, region and drive under test. Nothing unless the run is a qualification. */
void probes_identify(const json_t *summary, struct words *lines);
/* CPU nodes by memory nodes: one table of idle latency, and one of read bandwidth. */
void probes_write_matrices(FILE *out, const json_t *summary, table_writer *write);
/* Each check on each of its subjects, with its margin. */
void probes_write_checks(FILE *out, const json_t *summary, table_writer *write);
/* Every counter, before and after. Nothing unless the run is a qualification or one has moved. */
void probes_write_health(FILE *out, const json_t *summary, table_writer *write);
/* Adds what a reader must know of the probes' figures. */
void probes_describe(const json_t *summary, struct words *notes);
