/* The emulated CXL cards of --lab-tiering cxl. init.sh brings their memory online. */
#pragma once

#include "lab/lab.h"

/* A decoder maps whole units of this size from each card. */
#define LAB_CARD_UNIT_BYTES (256 * MIB)
/* The first QEMU whose card has all that we use: volatile memory, events and a link to choose. */
#define LAB_CARD_QEMU_VERSION 10

/* Appends QEMU's arguments for the cards, and for the switch in front of several. */
void card_arguments(struct words *argv, const struct lab *lab);
