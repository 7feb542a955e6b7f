/* Asks a CXL card how it is, which changes nothing on it. The only file that knows libcxl. */
#pragma once

#include "base/error.h"

/* Bits of `status`. */
#define CARD_NEEDS_MAINTENANCE 0x1U
#define CARD_PERFORMANCE_DEGRADED 0x2U
#define CARD_NEEDS_REPLACEMENT 0x4U
#define CARD_CAPACITY_DEGRADED 0x8U

/* The answer to Get Health Info, which a memory module event also carries. */
struct card_health {
	uint64_t status;
	uint64_t media_status; /* 0 is normal */
	uint64_t alerts; /* the "additional status": which thresholds the card says it has passed */
	double life_used_percent, temperature_c; /* NAN if the card does not measure it */
	uint64_t corrected_errors;               /* in its volatile memory, since it was reset */
};

/* The answer to Get Alert Configuration. One that is not set is NAN. */
struct card_thresholds {
	double life_warning_percent, life_critical_percent;
	double hot_warning_c, hot_critical_c, cold_warning_c, cold_critical_c;
};

/* Each gives NAN for the value by which a card says that it does not measure this. */
double card_life_of(uint8_t field);
double card_temperature_of(uint16_t field);

/* `name` is like mem0. */
int card_read_health(const char *name, struct card_health *health, struct error *err);
int card_read_thresholds(const char *name, struct card_thresholds *thresholds, struct error *err);
