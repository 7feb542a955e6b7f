/* Where input comes from. A source fills the loader's buffers, on the loader's thread. */
#pragma once

#include "model/workload.h"

struct loader;

/* For a source: batch `number`'s buffer once it is free. NULL if the loader stops, or if not
 * `waits`. */
char *loader_buffer(struct loader *loader, uint64_t number, bool waits);
/* The oldest batch that was being filled is whole. */
void loader_publish(struct loader *loader);

struct input_source {
	const char *name;
	/* Sets "input_method" of `facts`. */
	int (*open)(void **state, const json_t *job, struct workload_progress *progress,
	            json_t *facts, struct error *err);
	/* Until the loader stops. */
	int (*run)(void *state, struct loader *loader, struct error *err);
	/* May be NULL. From another thread: ends any wait in run() that need not end by itself. */
	void (*interrupt)(void *state);
	void (*close)(void *state);
};

extern const struct input_source file_source, tcp_source;
