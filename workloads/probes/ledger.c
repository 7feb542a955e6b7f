/*
 * Each step sends every page once round the whole hierarchy: written, moved down, moved up, swapped
 * out, swapped in. So each of those metrics must equal app_write_bytes, and waf_system must be 5.
 */
#include <inttypes.h>

#include "base/random.h"
#include "workloads/engines.h"
#include "workloads/probes/trips.h"
#include "workloads/stores/paged.h"

struct ledger {
	struct paged_store store;
	struct workload_progress *progress;
	uint64_t seed;
	size_t page_count;
	int fast_node, slow_node;
};

static void pulse(struct ledger *ledger, uint64_t word)
{
	if (word % MIB == 0)
		ledger->progress->pulses++;
}

static void write_all(struct ledger *ledger, uint64_t key)
{
	uint64_t *words = ledger->store.data;

	for (uint64_t i = 0; i < ledger->store.bytes / sizeof(*words); i++) {
		words[i] = random_at(key, i);
		pulse(ledger, i);
	}
}

static int verify_all(const struct ledger *ledger, uint64_t key, struct error *err)
{
	const uint64_t *words = ledger->store.data;

	for (uint64_t i = 0; i < ledger->store.bytes / sizeof(*words); i++) {
		if (words[i] != random_at(key, i)) {
			error_set(err, -EIO, STATUS_CORRUPTION,
			          "the word at %p came back as %016" PRIx64 ", not %016" PRIx64,
			          (const void *)&words[i], words[i], random_at(key, i));
			return -EIO;
		}
	}
	return 0;
}

static int step(void *state, uint64_t number, struct error *err)
{
	struct ledger *ledger = state;
	uint64_t key = random_at(ledger->seed, number);

	write_all(ledger, key);
	ledger->progress->app_write_bytes += ledger->store.bytes;
	ledger->progress->lookups += ledger->page_count;
	TRY(trip_to_node(ledger->store.data, ledger->store.bytes, ledger->slow_node,
	                 &ledger->progress->moved_down_bytes, err));
	TRY(trip_to_node(ledger->store.data, ledger->store.bytes, ledger->fast_node,
	                 &ledger->progress->moved_up_bytes, err));
	TRY(trip_to_swap(ledger->store.data, ledger->store.bytes, 0, err));
	return verify_all(ledger, key, err);
}

static int prepare(void **state, const json_t *job, struct workload_progress *progress,
                   json_t *facts, struct error *err)
{
	struct ledger *ledger = *state = xcalloc(1, sizeof(*ledger));
	uint64_t bytes = doc_count(job, "workload.bytes");

	*ledger = (struct ledger){
		.progress = progress,
		.seed = doc_count(job, "workload.data.seed"),
		.page_count = bytes / page_size(),
		.fast_node = (int)doc_count_at(doc_get(job, "fast_nodes"), 0),
		.slow_node = (int)doc_count_at(doc_get(job, "slow_nodes"), 0),
	};
	TRY(paged_store_open(&ledger->store, bytes, HUGE_PAGES_NO, doc_get(job, "placement"), err));
	write_all(ledger, ledger->seed);
	paged_store_describe(&ledger->store, false, facts);
	return 0;
}

static int finish(void *state, UNUSED const json_t *order, json_t *facts, UNUSED struct error *err)
{
	auto_free struct ledger *ledger = state;
	const uint64_t *words = ledger->store.data;
	uint64_t sum = 0;

	for (uint64_t i = 0; i < ledger->store.bytes / sizeof(*words); i++) {
		sum += random_at(words[i], i);
		pulse(ledger, i);
	}
	doc_set_text(facts, "checksum", "%016" PRIx64, sum);
	paged_store_close(&ledger->store);
	return 0;
}

const struct workload_engine ledger_engine = { &ledger_type, prepare, step, NULL, finish };
