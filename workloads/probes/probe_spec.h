/* The own part of the spec of a probe of memory, or of the ledger. */
#pragma once

#include "workloads/isa.h"
#include "workloads/probes/streamer_kernels.h"

struct probe_spec {
	uint64_t seed;
	uint64_t ledger_bytes;

	bool streams; /* through its buffer, and so has the next three */
	enum streamer_pattern pattern;
	enum isa isa;
	uint64_t slice_ns;

	bool may_sweep, sweeps_threads;
	bool may_page_out;
	uint64_t pageout_bytes, pageout_bytes_per_s;
};

/* It owns no memory. */
extern const struct schema probe_spec_schema;
