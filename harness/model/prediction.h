/*
 * What `tierbench capacity` works from. A predictor knows one way of managing memory for one
 * workload, and says what that would do with any sizes of the two tiers.
 */
#pragma once

#include "model/record/costs.h"

/* In the steady state. What a predictor cannot know is NAN. */
struct prediction {
	uint64_t fast_bytes, slow_bytes;
	bool is_as_given; /* the workload is as its profile has it, even if it could grow into them
	                   */
	char *obstacle;   /* why it cannot run with these sizes, or NULL */
	bool is_beyond_evidence; /* the log or the observation was too short to speak for them */

	struct lookup_cost lookup;
	double refill_bytes; /* for each lookup, like the next two */
	double floor_refill_bytes, floor_write_bytes;
	double refill_bytes_per_s, write_bytes_per_s;
	/* Of a KV cache, whose shares in `lookup` add up to its hits. The size is as workload.size
	 * takes it. */
	double hit_share, cache_bytes;

	/* The analysis adds these. */
	double modelled_slowdown, drive_life_days, price;
};

/* How far predictions were from what was measured: see docs/method/capacity.md. NAN if never
 * checked. */
struct known_error {
	double refills, writes; /* the largest, as shares */
	uint64_t cells;
};

/* What a predictor works from, which decides what it can say. */
enum prediction_basis {
	BASIS_LOOKUPS,     /* of rows: it has a slowdown */
	BASIS_WORKING_SET, /* of a program: it has no lookups at all */
	BASIS_REQUESTS,    /* to a KV cache: it has a hit share */
};

struct predictor {
	enum prediction_basis basis;
	const char *name, *title;
	const char *policy, *policy_without_slow; /* the built-in ones that would check it */
	struct known_error known_error;
	uint64_t data_bytes;      /* of the workload */
	uint64_t overhead_bytes;  /* of memory that holds none of that, however much there is */
	uint64_t ample_bytes;     /* of memory, beyond which more changes nothing */
	double evidence_bytes;    /* the most memory that its input speaks for; INFINITY if any */
	double working_set_bytes; /* if it has only that to go by; or NAN */
	double lookups_per_s;     /* if its stream has a pace of its own; or NAN */
	double scale; /* the drive would really take this many times the predicted writes */
	struct words cautions; /* sentences on what it cannot know */
	struct words notes;    /* clauses on its input and method */

	void *state;
	/* `prediction` has its sizes, and all else missing. */
	void (*predict)(const void *state, struct prediction *prediction);
	void (*free)(void *state);
};

#define PREDICTORS_MAX 2

/* Of one workload. Zeroed is empty. */
struct predictors {
	struct predictor items[PREDICTORS_MAX];
	size_t count;
};

extern const struct schema prediction_schema;

/* Gives one whose figures are all missing, for the caller to fill in. */
struct predictor *predictors_add(struct predictors *predictors, const char *name,
                                 const char *title);
/* The caller frees the `obstacle`. */
struct prediction predictor_ask(const struct predictor *predictor, uint64_t fast_bytes,
                                uint64_t slow_bytes, bool is_as_given);
void predictors_free(struct predictors *predictors);
