/*
 * The words that summary.json carries: its headline, its findings and every reason. They are
 * written from the analysis's enums and figures, and nothing is ever decided by them.
 */
#pragma once

#include "model/summary/summary.h"

#define EMULATED_NOTICE                                                                            \
	"Times are emulated: this ran in the lab, a QEMU guest. Counts and bytes are real, but "   \
	"times and rates say nothing about real hardware."

/* For a summary that has just been analysed, while its record is still open. */
void sentences_write(struct summary *summary);

/* A check's value or limit, in its metric's unit or as a ratio. */
struct label check_label(const struct check *check, double value);

/* The parts that have files of their own. Each may quote those before it. */
void sentences_write_reasons(struct summary *summary);
void sentences_write_findings(struct summary *summary);
