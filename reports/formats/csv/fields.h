/* What the three kinds of CSV share. A row starts with its cell, and ends with the sweep's keys. */
#pragma once

#include "model/summary/summary.h"

/* The workload and the policy. Each function below adds a field. */
void csv_start_row(FILE *out, const struct cell_facts *cell);
/* Text is always quoted, and stays text in a spreadsheet. */
void csv_text(FILE *out, const char *text);
/* What is missing is an empty field. */
void csv_number(FILE *out, double value);
void csv_answer(FILE *out, enum answer answer);
/* Their names, with spaces between. */
void csv_flags(FILE *out, const struct flags *flags);

/* Every key that any cell's params have, in order of appearance. */
void csv_sweep_keys(const struct summary *summary, struct words *keys);
/* These two end a row: with a column for each key, or with none. */
void csv_end_heading(FILE *out, const struct words *keys);
void csv_end_row(FILE *out, const struct words *keys, const struct cell_facts *cell);
