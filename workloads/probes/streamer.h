/*
 * Streams through a buffer on any number of threads. They take its chunks in turn, from one cursor
 * that is never reset, so no line comes round again before the whole buffer has.
 */
#pragma once

#include "base/doc.h"
#include "base/error.h"
#include "workloads/probes/stream_kernels.h"

struct streamer {
	stream_kernel *kernel;
	char *own, *other;
	uint64_t chunk_bytes, chunks;
	unsigned int accesses; /* bytes loaded and stored for each byte of `own` */
	_Atomic uint64_t cursor;
};

/* By the spec's "pattern" and "isa". Sets "isa" of `facts`. */
int streamer_init(struct streamer *streamer, char *data, uint64_t bytes, const json_t *spec,
                  json_t *facts, struct error *err);
/* Until `end_ns`, and at most at `bytes_per_ns`, which may be infinite. Returns the bytes moved. */
uint64_t streamer_run(struct streamer *streamer, uint64_t end_ns, double bytes_per_ns);
