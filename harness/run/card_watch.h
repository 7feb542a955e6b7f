/*
 * Watches the CXL cards throughout a run: their event logs, poison lists, health and links. What it
 * sees goes into the manifest's last health session. It never stops a run: where it cannot watch,
 * it records why, and the card then gets no pass.
 */
#pragma once

#include "model/record/manifest.h"
#include "run/plan/plan.h"

struct watched_card;

/* Zeroed, it watches nothing. */
struct card_watch {
	const char *folder; /* of the result */
	struct manifest *manifest;
	struct health_session *session;

	struct card_trace *trace;   /* or NULL */
	struct watched_card *cards; /* one for each of the session's logs */
	char *trial;                /* that is running, or NULL */
	bool has_begun, has_news;
	uint64_t links_due_ns, health_due_ns, poison_due_ns, save_due_ns;
};

/* Whether a run would ask its cards. That takes root, and `observe` never does. */
bool card_watch_is_possible(const struct plan *plan);

/* Notes what the cards have to say already. It opens the journal, if that is not open yet. */
void card_watch_start(struct card_watch *watch, const struct plan *plan, struct journal *journal,
                      const char *folder, struct manifest *manifest);
/* Call this ten times a second. */
void card_watch_tick(struct card_watch *watch);
/* Until the trial's end, what is seen is put down to it. */
void card_watch_begin_trial(struct card_watch *watch, const char *cell, uint64_t number);
void card_watch_end_trial(struct card_watch *watch);
/* Takes a last look. Call it before the journal is unwound. */
void card_watch_stop(struct card_watch *watch);
