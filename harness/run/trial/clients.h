/*
 * The commands that run beside a user's program: workload.setup, and then workload.load. They are
 * the supervisor's children, so they are in neither the worker's cgroup nor its counts.
 */
#pragma once

#include "model/command.h"
#include "model/job.h"

struct clients {
	struct command_spec spec;
	struct command_site site;
	const char *which; /* "setup" or "load": the one that is running; or NULL */
	struct launched running;
	uint64_t deadline_ns;
	int said; /* a file that takes their protocol lines */
};

/* `job` must outlast them. Call clients_close() in any case. */
void clients_open(struct clients *clients, const struct job *job);
int clients_start_setup(struct clients *clients, struct error *err);
int clients_start_load(struct clients *clients, struct error *err);
/* Returns 1 if the running one has just ended well. If it has failed or timed out, that is an
 * error. */
int clients_check(struct clients *clients, struct error *err);
/* Kills the running one, if any. */
void clients_stop(struct clients *clients);
/* Adds their CPU time, as "clients", to a reading. */
void clients_read(const struct clients *clients, json_t *reading);
/* What they wrote to $TIERBENCH_FD, or NULL. The caller frees it. */
int clients_take_said(const struct clients *clients, char **said, struct error *err);
void clients_close(struct clients *clients);
