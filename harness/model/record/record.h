/* A result folder. docs/results.md describes its files. */
#pragma once

#include "base/doc.h"
#include "base/error.h"

#define RECORD_FORMAT 1

struct record {
	char *folder;
	json_t *manifest;
	json_t *trials; /* an array, in the order they ran */
};

/* Refuses a folder that has anything in it. Changes nothing. */
int record_check_unused(const char *folder, struct error *err);
int record_create(const char *folder, const json_t *manifest, struct error *err);
/* Makes a stopped run's folder ready for more trials. */
int record_reopen(const char *folder, const json_t *manifest, struct error *err);
int record_save_manifest(const char *folder, const json_t *manifest, struct error *err);
/* `samples` is whole lines of JSON. */
int record_add_trial(const char *folder, const json_t *trial, const char *samples,
                     struct error *err);
int record_save(const char *folder, const char *name, const char *text, struct error *err);

/* Call record_free() even after a failure. */
int record_load(struct record *record, const char *folder, struct error *err);
/* `trials` has a trial, or null, for each cell. Gives an array of at most 512 samples for each. */
int record_load_samples(const struct record *record, const json_t *trials, json_t **samples,
                        struct error *err);
/* Whether a path is one of the folder's raw files, which nothing may overwrite. */
bool record_owns(const struct record *record, const char *path);
void record_free(struct record *record);
