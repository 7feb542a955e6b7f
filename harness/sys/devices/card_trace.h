/*
 * What CXL cards report through the kernel. Its driver empties a card's event logs as they fill,
 * and hands each record to every listener, so we clear nothing and take nothing from rasdaemon.
 * The only file that knows libtracefs.
 */
#pragma once

#include "sys/devices/card_mailbox.h"

struct journal;

enum card_event_kind {
	CARD_EVENT_OTHER, /* a vendor's own record, or one of a later specification */
	CARD_EVENT_MEDIA,
	CARD_EVENT_DRAM,
	CARD_EVENT_MODULE,
	CARD_EVENT_PROTOCOL, /* an error in the CXL protocol; it comes by AER, not from a log */
	CARD_EVENT_OVERFLOW, /* the card had to drop records from a log */
	CARD_EVENT_POISON,   /* a range in its poison list */
	CARD_EVENT_HEALTH,   /* never traced: an answer from its mailbox */
};

/* Which of its four logs the card put a record in. */
enum card_severity {
	SEVERITY_UNKNOWN,
	SEVERITY_INFORMATIONAL,
	SEVERITY_WARNING,
	SEVERITY_FAILURE,
	SEVERITY_FATAL,
};

/* What a kind of event does not have is NAN, 0 or false. */
struct card_event {
	enum card_event_kind kind;
	enum card_severity severity;
	bool is_uncorrectable;
	double device_address, host_address;
	uint64_t bytes;          /* of poison */
	bool is_list_incomplete; /* the poison list has overflowed, or the card is rebuilding it */
	bool has_health;
	struct card_health health;
};

/* `card` is like mem0, and `time_ns` is of clock_now_ns(). */
typedef void card_event_handler(void *context, const char *card, const struct card_event *event,
                                uint64_t time_ns);

struct card_trace;

/* Starts listening, in a trace instance of its own. Unwinding the journal removes that. */
int card_trace_open(struct card_trace **trace, struct journal *journal, struct error *err);
/* Takes NULL too. */
void card_trace_close(struct card_trace *trace);

/* Whether there is anything to read. This is cheap enough to ask ten times a second. */
bool card_trace_has_events(const struct card_trace *trace);
/* Hands over all that have come. Fails if any may have been lost since the start. */
int card_trace_read(struct card_trace *trace, card_event_handler *handle, void *context,
                    struct error *err);

/* Fails unless the kernel empties this card's event logs. Firmware may keep them instead. */
int card_check_logs_are_traced(const char *pci_address, struct error *err);
/* Has the kernel read a card's poison list, which then comes as events. */
int card_trace_poison_list(const char *name, struct error *err);
