#include "mechanisms/tmo.h"

uint64_t tmo_reclaim_bytes(const struct tmo_options *options, double usage_bytes, double pressure)
{
	double bytes = usage_bytes * options->reclaim_ratio * (1 - pressure / options->pressure);

	/* A reading that is missing asks for nothing. */
	return bytes > 0 && pressure >= 0 ? (uint64_t)bytes : 0;
}
