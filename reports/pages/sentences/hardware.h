/* How the faults of cards and drives are put into words. The caller frees each text. */
#pragma once

#include "model/summary/summary.h"

/* Writes the texts of a card's findings. */
void hardware_describe_findings(struct health_result *counter);

/* A counter's name and, if it is a card's, that card's serial. */
char *hardware_counter_title(const struct health_result *counter);
/* What is wrong, with its subject. A brief one leaves out where and when. */
char *hardware_fault(const struct health_result *counter, bool is_brief);

/* "card 0x1a2b (mem0)" */
char *hardware_card_title(const struct health_result *counter);
/* "at 2026-01-31T12:00:00Z, during tpp, trial 2" */
char *hardware_occasion(const struct occasion *seen);
