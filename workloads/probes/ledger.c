/*
 * Each step sends every page once round the whole hierarchy: written, moved down, moved up, swapped
 * out, swapped in. So each of those metrics must equal app_write_bytes, and waf_system must be 5.
 */
#include <inttypes.h>

#include "workloads/probes/probe_spec.h"
#include "workloads/probes/trips.h"
#include "workloads/stores/region.h"

struct ledger {
	struct region buffer;
	struct workload_progress *progress;
	uint64_t seed;
};

static void pulse(struct ledger *ledger, uint64_t word)
{
	if (word % MIB == 0)
		ledger->progress->pulses++;
}

static void write_all(struct ledger *ledger, uint64_t key)
{
	uint64_t *words = ledger->buffer.data;

	for (uint64_t i = 0; i < ledger->buffer.bytes / sizeof(*words); i++) {
		words[i] = random_at(key, i);
		pulse(ledger, i);
	}
}

static int verify_all(const struct ledger *ledger, uint64_t key, struct error *err)
{
	const uint64_t *words = ledger->buffer.data;

	for (uint64_t i = 0; i < ledger->buffer.bytes / sizeof(*words); i++) {
		if (words[i] != random_at(key, i)) {
			error_set(err, -EIO, STATUS_CORRUPTION,
			          "the word at %p came back as %016" PRIx64 ", not %016" PRIx64,
			          (const void *)&words[i], words[i], random_at(key, i));
			return -EIO;
		}
	}
	return 0;
}

static int step(void *state, struct worker *worker, struct error *err)
{
	struct ledger *ledger = state;
	uint64_t key = random_at(ledger->seed, worker->progress->steps);

	write_all(ledger, key);
	ledger->progress->app_write_bytes += ledger->buffer.bytes;
	ledger->progress->lookups += ledger->buffer.bytes / page_size();
	TRY(trip_to_node(ledger->buffer.data, ledger->buffer.bytes,
	                 hwloc_bitmap_first(worker->job.slow_nodes),
	                 &ledger->progress->moved_down_bytes, err));
	TRY(trip_to_node(ledger->buffer.data, ledger->buffer.bytes,
	                 hwloc_bitmap_first(worker->job.fast_nodes),
	                 &ledger->progress->moved_up_bytes, err));
	TRY(trip_to_swap(ledger->buffer.data, ledger->buffer.bytes, 0, err));
	return verify_all(ledger, key, err);
}

static int prepare(void *state, struct worker *worker, struct error *err)
{
	struct ledger *ledger = state;
	struct probe_spec spec;

	schema_read(&probe_spec_schema, worker->job.workload.whole, &spec);
	*ledger = (struct ledger){ .progress = worker->progress, .seed = spec.seed };
	TRY(region_open_placed(&ledger->buffer, spec.ledger_bytes, &worker->job, err));
	write_all(ledger, ledger->seed);
	region_describe(&ledger->buffer, worker);
	return 0;
}

static int finish(void *state, struct worker *worker, UNUSED const struct order *order,
                  UNUSED struct error *err)
{
	struct ledger *ledger = state;
	const uint64_t *words = ledger->buffer.data;
	uint64_t sum = 0;

	for (uint64_t i = 0; i < ledger->buffer.bytes / sizeof(*words); i++) {
		sum += random_at(words[i], i);
		pulse(ledger, i);
	}
	worker->facts.checksum = xasprintf("%016" PRIx64, sum);
	region_close(&ledger->buffer);
	return 0;
}

const struct workload_engine ledger_engine = { "ledger", sizeof(struct ledger), prepare, step, NULL,
	                                       finish };
