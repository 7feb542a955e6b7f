/*
 * Reads all collectors together. A trial's samples wait in memory until it is over, so that they
 * are no part of what it measures (but see checkpoint.h); when there are too many, every second one
 * is dropped. Counters are running totals, so that loses resolution and nothing else.
 */
#pragma once

#include "base/thinned.h"
#include "model/collector.h"
#include "model/record/trial.h"

struct source;

struct sampler {
	struct collector_target target;
	struct source *sources;
	size_t count;

	struct thinned kept;
};

/* `collectors` is NULL-terminated. One that fails is left out, and sampler_detach() says why. */
void sampler_open(struct sampler *sampler, const struct collector *const *collectors,
                  const struct collector_target *target, bool allow_privileged);
void sampler_close(struct sampler *sampler);

/* Starts a trial; set the target's per-trial fields first. */
void sampler_attach(struct sampler *sampler);
void sampler_tick(struct sampler *sampler);

enum moment {
	MOMENT_SAMPLE,
	MOMENT_BEGIN, /* of the measured window, or of the trial */
	MOMENT_END,
};

/* A new object with "time_ns", "supervisor_cpu_ns" and a member for each collector that was due. */
json_t *sampler_read(struct sampler *sampler, enum moment moment);
void sampler_keep(struct sampler *sampler, const json_t *sample);

/*
 * Ends a trial. Notes in it what each collector cost, or why it was unavailable, and returns the
 * kept samples as lines of JSON, which the caller frees.
 */
char *sampler_detach(struct sampler *sampler, struct trial *trial);
