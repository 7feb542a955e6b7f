/* The supervisor's handle on one tierbench-worker. */
#pragma once

#include <sys/types.h>

#include "model/workload.h"

struct worker_process {
	pid_t pid;
	int channel;
	bool is_foreign;
	pid_t *spared; /* if so: our processes from before it, such as balloons, which outlive it */
	size_t spared_count;
	double oom_kills_before; /* on the whole machine */
	struct workload_progress *progress;
};

/* The worker program, which lies beside this one. The caller frees `*path`. */
int worker_find(char **path, struct error *err);

struct worker_request {
	const char *path;
	const char *cgroup; /* or NULL */
	int accelerator_fd; /* or -1 */
	bool is_foreign;    /* it has children, which are to get our environment as it is */
};

/* It waits for its first order. Call worker_stop() even after a failure. */
int worker_start(struct worker_process *worker, const struct worker_request *request,
                 struct error *err);
/* Turns the worker's own failure, or its death, into an error. */
int worker_receive(struct worker_process *worker, const char *cgroup, json_t **reply,
                   struct error *err);
void worker_stop(struct worker_process *worker);
