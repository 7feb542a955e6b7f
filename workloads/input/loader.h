/*
 * Loads the coming batches into a ring of buffers while this one trains, and notes what became of
 * each one's pages between its landing and its use.
 */
#pragma once

#include "model/workload_engine.h"

struct loader;

/* Takes its buffers, which must come before the fill takes the memory. */
int loader_open(struct loader **result, struct worker *worker, struct error *err);
int loader_start(struct loader *loader, struct error *err);

/* Waits for the next batch and reads all of it, as a copy to the accelerator would. */
int loader_use_next(struct loader *loader, struct error *err);
/* Its step is over, so its buffer is free. */
void loader_release(struct loader *loader);
/* Starts no read until the next use, so that a pause in training gives it no head start. */
void loader_hold(struct loader *loader);

/* The trial is invalid unless the batches landed where they were to. */
void loader_close(struct loader *loader);
