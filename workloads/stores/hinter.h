/*
 * Threads that run ahead of training, ask for the pages that coming steps will use, and release
 * each once no step in sight needs it. Training never waits for them.
 */
#pragma once

#include "workloads/embedding/batch.h"
#include "workloads/stores/paged.h"

struct hinter;

struct hinter_request {
	const json_t *job;
	const struct stream *stream;
	const struct paged_store *tables;
	struct workload_progress *progress;
	/* Whether a row is left to the kernel, so that a hint can be of use. */
	bool (*is_paged)(const void *context, uint64_t row);
	const void *context;
};

int hinter_start(struct hinter **result, const struct hinter_request *request, struct error *err);
/* Tells it that a step begins. Fails if one of its threads has. */
int hinter_step(struct hinter *hinter, uint64_t step, struct error *err);
/* Takes NULL too. */
void hinter_stop(struct hinter *hinter);
