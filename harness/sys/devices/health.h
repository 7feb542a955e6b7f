/* Error counters and links, as they stand. Reading them clears nothing. */
#pragma once

#include "sys/devices/drive.h"

/*
 * Sets a member of `reading` for each counter, by its title. Each has "kind" (aer, edac, poison,
 * link or smart), "subject", and "value" or else "why"; "is_corrected" if its errors lose no data;
 * "is_state" if it is no running count; and, of a switch's link, its "best". `storage` may be NULL.
 */
void health_read(const char *root, const struct storage *storage, json_t *reading);
