/*
 * Streams through a buffer on any number of threads. They take its chunks in turn, from one cursor
 * that is never reset, so no line comes round again before the whole buffer has.
 */
#pragma once

#include "workloads/probes/probe_spec.h"

struct streamer {
	streamer_kernel *kernel;
	char *own, *other;
	uint64_t chunk_bytes, chunks;
	unsigned int accesses; /* bytes loaded and stored for each byte of `own` */
	_Atomic uint64_t cursor;
};

/* The spec's `isa` must have been chosen. */
void streamer_init(struct streamer *streamer, char *data, uint64_t bytes,
                   const struct probe_spec *spec, uint64_t threads);
/* Until `end_ns`, and at most at `bytes_per_ns`, which may be infinite. Returns the bytes moved. */
uint64_t streamer_run(struct streamer *streamer, uint64_t end_ns, double bytes_per_ns);
