/*
 * Each step sends every page once round the whole hierarchy: written, moved down, moved up, swapped
 * out, swapped in. So each of those metrics must equal app_write_bytes, and waf_system must be 5.
 */
#include <inttypes.h>

#include <sys/mman.h>

#include "base/clock.h"
#include "base/random.h"
#include "sys/pages.h"
#include "workloads/engines.h"
#include "workloads/stores/paged.h"

#define EVICT_TIMEOUT_NS (120 * NS_PER_S)

struct ledger {
	struct paged_store store;
	struct workload_progress *progress;
	uint64_t seed;
	size_t page_count;
	void **pages;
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

/* A page that is already there reports success without a copy, so only changes are counted. */
static int move_all(struct ledger *ledger, int node, _Atomic uint64_t *moved_bytes,
                    struct error *err)
{
	auto_free int *targets = xcalloc(ledger->page_count, sizeof(*targets));
	auto_free void **pages = xcalloc(ledger->page_count, sizeof(*pages));
	size_t count = 0;
	long moved;

	TRY(pages_nodes(ledger->pages, ledger->page_count, targets, err));
	for (size_t i = 0; i < ledger->page_count; i++) {
		if (targets[i] >= 0 && targets[i] != node) {
			pages[count] = ledger->pages[i];
			targets[count++] = node;
		}
	}
	moved = pages_move(pages, count, targets, err);
	if (moved < 0)
		return (int)moved;
	*moved_bytes += (uint64_t)moved * page_size();
	return 0;
}

/*
 * A page that was paged out stays in the swap cache, and would come back without a read. Once it
 * is clean, mapping it and paging it out again frees it without another write.
 */
static int evict_all(struct ledger *ledger, struct error *err)
{
	auto_free unsigned char *cached = xcalloc(ledger->page_count, 1);
	uint64_t deadline_ns = clock_now_ns() + EVICT_TIMEOUT_NS;
	size_t left;

	do {
		if (madvise(ledger->store.data, ledger->store.bytes, MADV_PAGEOUT) < 0)
			return fail_errno(err, "cannot page out");
		clock_sleep_ns(50 * NS_PER_MS);
		if (mincore(ledger->store.data, ledger->store.bytes, cached) < 0)
			return fail_errno(err, "cannot ask which pages are in memory");
		left = 0;
		for (size_t i = 0; i < ledger->page_count; i++) {
			if (cached[i] & 1) {
				(void)*(volatile char *)ledger->pages[i];
				left++;
			}
		}
	} while (left && clock_now_ns() < deadline_ns);
	return left ? fail_host(err, "%zu pages would not leave memory", left) : 0;
}

static int step(void *state, uint64_t number, struct error *err)
{
	struct ledger *ledger = state;
	uint64_t key = random_at(ledger->seed, number);

	write_all(ledger, key);
	ledger->progress->app_write_bytes += ledger->store.bytes;
	ledger->progress->lookups += ledger->page_count;
	TRY(move_all(ledger, ledger->slow_node, &ledger->progress->moved_down_bytes, err));
	TRY(move_all(ledger, ledger->fast_node, &ledger->progress->moved_up_bytes, err));
	TRY(evict_all(ledger, err));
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
		.pages = xcalloc(bytes / page_size(), sizeof(void *)),
		.fast_node = (int)doc_count_at(doc_get(job, "fast_nodes"), 0),
		.slow_node = (int)doc_count_at(doc_get(job, "slow_nodes"), 0),
	};
	TRY(paged_store_open(&ledger->store, bytes, HUGE_PAGES_NO, doc_get(job, "placement"), err));
	for (size_t i = 0; i < ledger->page_count; i++)
		ledger->pages[i] = (char *)ledger->store.data + i * page_size();
	write_all(ledger, ledger->seed);
	paged_store_describe(&ledger->store, false, facts);
	return 0;
}

static int finish(void *state, UNUSED uint64_t steps, json_t *facts, UNUSED struct error *err)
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
	free(ledger->pages);
	return 0;
}

const struct workload_engine ledger_engine = { &ledger_type, prepare, step, NULL, finish };
