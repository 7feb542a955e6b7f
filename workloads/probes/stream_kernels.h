/* The inner loops of the bandwidth probes, once for each instruction set. */
#pragma once

#include "base/util.h"

enum stream_pattern {
	STREAM_READ,
	STREAM_WRITE,
	STREAM_NT_WRITE,
	STREAM_COPY,
	STREAM_TWO_TO_ONE,
	STREAM_ONE_TO_ONE,
	STREAM_PATTERNS,
};

#define STREAM_PATTERN_NAMES "read, write, nt-write, copy, 2:1, 1:1"

/* Both ranges are aligned to, and a multiple of, 512 bytes. Only copy and 2:1 read `other`. */
typedef void stream_kernel(void *own, const void *other, size_t bytes);

struct stream_kernels {
	const char *name;
	stream_kernel *of[STREAM_PATTERNS];
};

extern const struct stream_kernels stream_portable, stream_avx2, stream_avx512;
