/* The inner loops of the bandwidth probes, once for each instruction set. */
#pragma once

#include "base/util.h"

enum streamer_pattern {
	STREAMER_READ,
	STREAMER_WRITE,
	STREAMER_NT_WRITE,
	STREAMER_COPY,
	STREAMER_TWO_TO_ONE,
	STREAMER_ONE_TO_ONE,
	STREAMER_PATTERNS,
};

/* Both ranges are aligned to, and a multiple of, 512 bytes. Only copy and 2:1 read `other`. */
typedef void streamer_kernel(void *own, const void *other, size_t bytes);

struct streamer_kernels {
	streamer_kernel *of[STREAMER_PATTERNS];
};

extern const struct streamer_kernels streamer_portable, streamer_avx2, streamer_avx512;
