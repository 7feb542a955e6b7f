/*
 * The undo journal. Each change to the system is put on disk before it is made, and undone in
 * reverse order: by this run or, after SIGKILL, by the next one or by `tierbench restore`. Holding
 * the journal keeps others from undoing a run that is alive.
 */
#pragma once

#include <sys/types.h>

#include "base/doc.h"
#include "sys/undo.h"

/* What an earlier run had left. */
struct recovery {
	size_t undone;
	size_t stale; /* a reboot had undone these */
};

struct journal {
	char *path, *boot_id;
	int lock;
	json_t *entries;
	struct recovery recovery;
};

/* Whether a run, alive or killed, has changes on record. */
bool journal_pending(void);

/* Undoes what a killed run left. Call journal_close() even after a failure. */
int journal_open(struct journal *journal, struct error *err);
void journal_close(struct journal *journal);
/* Opens and closes it, if there is anything to undo. */
int journal_recover(struct recovery *recovery, struct error *err);

int journal_record(struct journal *journal, enum change change, const char *path,
                   const char *undo_value, struct error *err);
/* The same for a kind of change that a mechanism brings. */
int journal_record_kind(struct journal *journal, const struct undoer *kind, const char *path,
                        const char *undo_value, struct error *err);
/* Records the old value, then writes the new one. */
int journal_set_knob(struct journal *journal, const char *path, const char *value,
                     struct error *err);
/* A child dies with this process anyway; on record, it is also waited for. */
int journal_record_child(struct journal *journal, pid_t pid, struct error *err);

size_t journal_depth(const struct journal *journal);
/* Undoes all changes above a depth. One that fails stays recorded; the rest are still undone. */
int journal_unwind(struct journal *journal, size_t depth, struct error *err);
