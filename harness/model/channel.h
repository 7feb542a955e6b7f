/*
 * The socket between supervisor and worker: one JSON object a message, each answered by one.
 *
 *   {"do": "prepare", ...}       ->  the engine's facts. This order is the "job", and has:
 *       "workload", the spec; "mechanisms", the policy's; "placement": {"mode": n, "nodes": [...]};
 *       "cpus", one for each thread, and "all_cpus"; "fast_nodes", "slow_nodes" and their bytes;
 *       a probe's "cpu_node", "memory_node" and "has_swap"; "accelerator_bytes"; "ssd"; "output",
 *       a file for a program's own; "managed", that store's layout; and "describe"
 *   {"do": "run", "steps": n}    ->  its time and histograms; it may have "ns", or be stopped
 *   {"do": "follow"}             ->  the same of a foreign workload, at its window's end, with why
 *       a count is "unreported" and whether it has "exited"; or "begins", if the window starts now
 *   {"do": "finish"}             ->  the checksum and, if the order has "floor": {"first_step",
 *       "memory_bytes", "exact_lookups"}, the window's floor; the worker then exits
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
