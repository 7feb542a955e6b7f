/* An evenly spaced choice of lines. When it is full, every second line is dropped. */
#pragma once

#include "base/text.h"

#define THINNED_MAX 512

/* Zeroed is empty. */
struct thinned {
	struct words lines;
	uint64_t offered;
	unsigned int thinnings;
};

/* Call this once for each line, and add the line to `lines` if it says so. */
bool thinned_wants_next(struct thinned *thinned);
void thinned_free(struct thinned *thinned);
