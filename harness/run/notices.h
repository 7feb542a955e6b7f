/* Things about a host that can bend its figures. Each is a {"message", "remedy"} in an array. */
#pragma once

#include "sys/machine.h"

/* `notices` may be NULL. */
PRINTF(3) void notice_add(json_t *notices, const char *remedy, const char *format, ...);

/* Daemons that move or kill processes or change knobs, and a memory limit over this process. */
void notices_of_host(const struct machine *machine, json_t *notices);
/* Swap that would share a run's swapping. */
void notices_of_swap(const struct machine *machine, json_t *notices);
/* Changes on record, which make the machine look as it does not by itself. */
void notices_of_journal(json_t *notices);
/* A high load average. It is no more than a hint: a trial measures what else ran beside it. */
void notices_of_load(const struct machine *machine, json_t *notices);
