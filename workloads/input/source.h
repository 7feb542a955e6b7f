/* Where input comes from. A source fills the loader's buffers, on the loader's thread. */
#pragma once

#include "model/workload_engine.h"
#include "workloads/input/spec.h"

/* The loader's ring of buffers, as a source sees it. */
struct input_ring {
	/* Batch `number`'s buffer once it is free. NULL if the loader stops, or if not `waits`. */
	char *(*buffer)(struct input_ring *ring, uint64_t number, bool waits);
	/* The oldest batch that was being filled is whole. */
	void (*publish)(struct input_ring *ring);
};

struct input_source {
	size_t state_size; /* each function gets this much, zeroed before open() */
	/* Sets the `input_method` of the worker's facts. */
	int (*open)(void *state, const struct input_spec *input, struct worker *worker,
	            struct error *err);
	/* Until the loader stops. */
	int (*run)(void *state, struct input_ring *buffers, struct error *err);
	/* May be NULL. From another thread: ends any wait in run() that need not end by itself. */
	void (*interrupt)(void *state);
	void (*close)(void *state);
};

extern const struct input_source file_source, tcp_source;
