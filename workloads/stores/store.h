/*
 * The store seam: where a workload's items are. A store holds a fixed number of items of one size,
 * and lends them a batch at a time. It never knows what they hold, or changes a result.
 *
 * Stores stack. One at the bottom holds every item, and others in front of it keep some elsewhere
 * or watch the steps go by. The workload sees the stack as one store. A step goes like this:
 *
 *	store_announce()                      on one thread
 *	store_gather()                        on every thread
 *	    store_lend(), store_claim()       as often as the thread needs
 *	store_take_back()                     on every thread
 *	store_end_step()                      on one thread
 *
 * To add one, define NAME_store and give it a line in model/mechanism_list.h.
 */
#pragma once

#include "workloads/stores/region.h"
#include "workloads/streams/stream.h"
#include "workloads/threads/team.h"

/* Works on consecutive items, on any thread. It returns their part of a checksum, or 0. */
struct item_visitor {
	uint64_t (*visit)(const void *context, uint64_t first_item, size_t count, void *data);
	const void *context;
};

/* What a workload asks of its store. It must outlive the store. */
struct store_request {
	struct worker *worker;
	/* It says how many items there are. A store learns of coming steps by opening it again. */
	const struct stream *stream;
	uint64_t item_bytes;
	uint64_t read_bytes;      /* at the start of an item, that a lookup reads */
	struct item_visitor fill; /* writes their first contents */
	double slow_start_share;  /* of each table, from its first row: it is to start in the slow
	                             tier */
};

static inline uint64_t store_slow_start_rows(const struct store_request *request,
                                             const struct stream_table *table)
{
	return (uint64_t)(request->slow_start_share * (double)table->rows);
}

/* Running totals of the lookups that each place served, and of the samples that they rest on. */
struct served_tallies {
	_Atomic uint64_t *lookups[PLACE_COUNT], *samples;
};

/* One thread's batch of borrowed items. */
struct loan {
	size_t thread;
	struct team_part samples; /* the thread's part of every step's batch */
	struct stream_lookups
		lookups;            /* it may lack `items`, and lacks `changes` if there are none */
	void **places;              /* where each lookup's item can be read */
	struct histogram access_ns; /* of the lookups that were timed; the workload empties it */
};

/* The order of a stack, from the bottom up. */
enum store_level {
	STORE_LEVEL_BOTTOM, /* it holds every item, in place of the paged store */
	STORE_LEVEL_HOST,   /* it keeps some of them elsewhere in the host's memory */
	STORE_LEVEL_DEVICE, /* it caches some in an accelerator */
	STORE_LEVEL_TOP,    /* it sees where the others have put them */
	STORE_LEVELS,
};

struct store;

/* Any function may be NULL, but the bottom needs open(), lend() and release(). */
struct store_type {
	enum store_level level;
	size_t state_size;  /* the store's `state` has this much, zeroed before open() */
	bool reads_ahead;   /* it has read each step's items already, so lend() is given none */
	bool counts_served; /* it keeps the served_tallies itself, so lookups need no sampling */

	/*
	 * Preparing: all stores open, then all fill, then all start, each from the bottom up.
	 * `options` are those that its mechanism wrote. The bottom opens `memory`.
	 */
	int (*open)(struct store *store, const json_t *options, struct error *err);
	int (*fill)(struct store *store, struct error *err);
	int (*start)(struct store *store, struct error *err);

	/* A step, as above. A store that gathers also times the lookups, or none would miss. */
	int (*announce)(struct store *store, uint64_t step, struct error *err);
	bool (*gather)(struct store *store, uint64_t step, struct loan *loan);
	/* Only the highest store that has one of these two is called. It asks those below. */
	void (*lend)(const struct store *store, size_t thread, const uint64_t *items, size_t count,
	             void **places);
	void (*claim)(const struct store *store, void **places, size_t count);
	void (*take_back)(struct store *store, uint64_t step, size_t thread);
	int (*end_step)(struct store *store, struct error *err);

	/* Between steps: where an item is, or NULL if on the drive. Without this, lend() says. */
	void *(*find)(const struct store *store, uint64_t item);
	/* Whether it has an item where the kernel's paging cannot affect it. */
	bool (*shields)(const struct store *store, uint64_t item);
	/* At each end of a window: brings its tallies, and the drive's counters, up to date. */
	void (*count)(struct store *store);

	/*
	 * Ending: all stores stop, and then all are released, each from the top down. One that has
	 * stopped passes claims straight on, so that those above it can hand down what they hold.
	 * The bottom adds what `checksum` gives for every item to `*sum`.
	 */
	int (*stop)(struct store *store, struct error *err);
	int (*release)(struct store *store, struct item_visitor checksum, uint64_t *sum,
	               struct error *err);
};

struct store {
	const struct store_type *type;
	const struct store_request *request;
	struct store *below;  /* or NULL */
	struct region memory; /* the bottom's */
	void *state;
	bool gathers, claims; /* whether it, or any store below it, needs that call */
};

/* Stacks the stores that the job turns on, and fills them on all threads. */
int store_open(struct store **top, const struct store_request *request, struct error *err);
void store_count(struct store *top);
/* Adds every item's checksum to `*sum`, and frees the stack. */
int store_release(struct store *top, struct item_visitor checksum, uint64_t *sum,
                  struct error *err);

/* On the thread that is to use it. Its arrays have room for `lookups`. */
void loan_init(struct loan *loan, const struct store *top, size_t thread, size_t lookups);
void loan_free(struct loan *loan);

/* Steps come in order, from 0. The workload seeks the stream before the threads gather. */
int store_announce(struct store *top, uint64_t step, struct error *err);
/* False on every thread if the step is off. store_end_step() then says why. */
bool store_gather(struct store *top, uint64_t step, struct loan *loan);
/* A thread borrows all of its samples, table by table and in order, in spans of any length. */
void store_lend(const struct store *top, struct stream_span span, struct loan *loan);
/*
 * Before lent items are changed: replaces each place by the one to write. Only one thread may claim
 * a given item, and nobody borrows meanwhile. Later loans see what is written there.
 */
void store_claim(const struct store *store, void **places, size_t count);
void store_take_back(struct store *top, uint64_t step, const struct loan *loan);
int store_end_step(struct store *top, struct error *err);

/* Between steps: where an item could be read now, or NULL if it is in no memory. */
void *store_find(const struct store *store, uint64_t item);
struct served_tallies store_served_tallies(const struct store *store);

/* For a store, of those below it. */
void store_locate(const struct store *store, size_t thread, const uint64_t *items, size_t count,
                  void **places);
bool store_shields(const struct store *store, uint64_t item);
