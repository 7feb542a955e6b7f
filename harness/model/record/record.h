/*
 * A result folder; docs/results.md describes its files. A run may have a million trials, so an open
 * record holds only where each one is, and they are read one at a time.
 */
#pragma once

#include "base/error.h"
#include "model/record/manifest.h"
#include "model/record/trial.h"

#define RECORD_TIME_FORMAT "%Y-%m-%dT%H:%M:%SZ"

struct trial_entry {
	size_t cell; /* always one of the manifest's */
	off_t offset;
};

struct record {
	char *folder;
	struct manifest manifest;
	/* In running order, but a repeat has the place of the trial that was cut short. */
	struct trial_entry *trials;
	size_t trial_count;
	FILE *trials_file;
};

/* A time of CLOCK_REALTIME as a record has it: 2026-01-31T12:00:00Z. The caller frees it. */
char *record_time_text(uint64_t time_ns);
/* Such a text as seconds since 1970; NAN if it is NULL or damaged. */
double record_time_seconds(const char *text);

/* Refuses a folder that has anything in it. Changes nothing. */
int record_check_unused(const char *folder, struct error *err);
int record_create(const char *folder, const struct manifest *manifest, struct error *err);
/* Refuses a folder that a live run has claimed. Ours lasts until `*claim`, if not -1, is closed. */
int record_claim(const char *folder, int *claim, struct error *err);
/* Makes a stopped run's folder ready for more trials. */
int record_reopen(const char *folder, const struct manifest *manifest, struct error *err);
int record_save_manifest(const char *folder, const struct manifest *manifest, struct error *err);
/* `samples` is whole lines of JSON. */
int record_add_trial(const char *folder, const struct trial *trial, const char *samples,
                     struct error *err);
int record_save(const char *folder, const char *name, const char *text, struct error *err);

/* Checks every line of trials.jsonl. Call record_free() even after a failure. */
int record_open(struct record *record, const char *folder, struct error *err);
/* The trial as it was stored; validity_review() brings its verdict up to date. Free it. */
int record_read_trial(const struct record *record, size_t index, struct trial *trial,
                      struct error *err);
/*
 * Gives an array that has, for each of `count` trials, an array of at most 512 of its readings.
 * They are empty if samples.jsonl has been pruned.
 */
int record_read_samples(const struct record *record, const struct trial *trials, size_t count,
                        json_t **samples, struct error *err);
/* Shows every sample in turn, in the order of the file. It fails if that has been pruned. */
int record_visit_samples(const struct record *record, void (*visit)(void *context, json_t *sample),
                         void *context, struct error *err);
/* The last whole one, or NULL. In a killed run, it may be of a trial that has no other record. */
json_t *record_last_sample(const struct record *record);
/* Whether a path is one of the folder's raw files, which nothing may overwrite. */
bool record_owns(const struct record *record, const char *path);
/* Leaves an open record only its manifest. */
void record_drop_trials(struct record *record);
void record_free(struct record *record);
