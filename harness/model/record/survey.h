/* Puts what was found on a machine into the record's terms. Each result is the caller's to free. */
#pragma once

#include "model/record/criteria.h"
#include "model/record/platform.h"
#include "sys/devices/drive.h"
#include "sys/machine.h"

struct platform platform_of_machine(const struct machine *machine);
struct tier_drive tier_drive_of(const struct drive *drive);
struct node_ids node_ids_of(hwloc_const_bitmap_t set);
/* Adds every error counter and link of the machine, and of `storage` unless that is NULL. */
void survey_health(const char *root, const struct storage *storage, struct health_reading *reading);
