/* Looks for things about a host that can bend its figures. Each function adds what it finds. */
#pragma once

#include "model/notice.h"
#include "sys/machine.h"

/* Daemons that move or kill processes or change knobs, and a memory limit over this process. */
void notices_of_host(const struct machine *machine, struct notices *notices);
/* Swap that would share a run's swapping. */
void notices_of_swap(const struct machine *machine, struct notices *notices);
/* Changes on record, which make the machine look as it does not by itself. */
void notices_of_journal(struct notices *notices);
/* A high load average. It is no more than a hint: a trial measures what else ran beside it. */
void notices_of_load(const struct machine *machine, struct notices *notices);
