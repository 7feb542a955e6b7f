/*
 * The socket between supervisor and worker: one JSON object a message, each answered by one. The
 * messages are the structs of job.h and job_reply.h:
 *
 *   struct job                    ->  struct worker_facts, once the workload has filled its memory
 *   ORDER_RUN or ORDER_FOLLOW     ->  struct window_reply
 *   ORDER_FINISH                  ->  struct worker_facts, complete; the worker then exits
 *
 * A failure is answered by {"error": text, "status": exit status}.
 */
#pragma once

#include "base/doc.h"
#include "base/error.h"

/* The descriptors that a worker starts with. */
#define CHANNEL_FD 3
#define CHANNEL_PROGRESS_FD 4
#define CHANNEL_ACCELERATOR_FD 5 /* if the run has one */

int channel_send(int fd, const json_t *message, struct error *err);
/* Fails with -EPIPE if the other side has gone. */
int channel_receive(int fd, json_t **message, struct error *err);
