/* The faults of --lab-inject. All but a slow link are made through QEMU's monitor, in mid-run. */
#pragma once

#include "lab/lab.h"

/* Refuses a name that is no fault's. Sets `*needs_card` if one of them is a card's. */
int faults_check(const struct lab *lab, bool *needs_card, struct error *err);

/* The card that gets them: the last, so that a report has to tell it from the first. */
static inline unsigned int faults_card(const struct lab *lab)
{
	return (unsigned int)lab->cards - 1;
}

bool faults_slow_the_link(const struct lab *lab);

/* Adds the monitor's commands for those that are made in mid-run, as JSON. There may be none. */
void faults_add_commands(struct words *commands, const struct lab *lab);
