/*
 * Each step takes some chunks from their node to the CPUs' and back, one of them perhaps by way of
 * swap, and verifies them at every stop. The fill and two last sweeps cover every word in both
 * states, however short the window is.
 */
#include "workloads/probes/integrity.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "sys/memory/pages.h"
#include "workloads/engines.h"
#include "workloads/probes/trips.h"
#include "workloads/stores/paged.h"

#define CHUNK_WORDS (INTEGRITY_CHUNK_BYTES / sizeof(uint64_t))
#define SPARED_PAGES (INTEGRITY_CHUNK_BYTES / page_size() / 4)

struct integrity {
	struct paged_store buffer;
	struct workload_progress *progress;
	uint64_t key, words, chunks, threads, next_chunk;
	uint64_t *generations; /* of each chunk */
	int home, away;
	double swap_bytes_per_ns;
	uint64_t swap_due_ns;
	_Atomic uint64_t verified_bytes;
};

static char *explain(const struct integrity *self, uint64_t index, uint64_t generation,
                     uint64_t expected, uint64_t actual)
{
	int bits = __builtin_popcountll(expected ^ actual);

	for (uint64_t other = generation - MIN(generation, 2); other <= generation + 2; other++) {
		uint64_t source = integrity_index(self->key, actual, integrity_mask(other));

		if (source == index)
			return xstrdup("it is what was written there at another time");
		if (source < self->words)
			return xasprintf("it is the data of address %p",
			                 (void *)((uint64_t *)self->buffer.data + source));
	}
	return bits == 1 ? xasprintf("bit %d is flipped", __builtin_ctzll(expected ^ actual))
	                 : xasprintf("%d bits differ", bits);
}

static int fail_mismatch(const struct integrity *self, uint64_t index, uint64_t generation,
                         uint64_t actual, struct error *err)
{
	uint64_t expected = integrity_word(self->key, index, integrity_mask(generation));
	auto_free char *cause = explain(self, index, generation, expected, actual);
	void *address = (uint64_t *)self->buffer.data + index;
	int node = -1;

	if (pages_nodes(&address, 1, &node, err) < 0 || node < 0)
		node = self->home;
	error_set(err, -EIO, STATUS_CORRUPTION,
	          "data corruption at address %p on node %d: expected 0x%016" PRIx64
	          ", actual 0x%016" PRIx64 "; %s",
	          address, node, expected, actual, cause);
	return node == self->home
	               ? -EIO
	               : with_remedy(err, "it had just been moved there from node %d", self->home);
}

static uint64_t chunk_bytes(const struct integrity *self, uint64_t chunk)
{
	return MIN(INTEGRITY_CHUNK_BYTES, self->buffer.bytes - chunk * INTEGRITY_CHUNK_BYTES);
}

/* Each word is replaced as soon as it is read, so that no fault can fall between the two. */
static int verify(struct integrity *self, uint64_t chunk, bool rewrites, struct error *err)
{
	volatile uint64_t *words = self->buffer.data;
	uint64_t generation = self->generations[chunk], key = self->key,
		 first = chunk * CHUNK_WORDS;
	uint64_t mask = integrity_mask(generation), change = mask ^ integrity_mask(generation + 1);

	for (uint64_t i = first, end = first + chunk_bytes(self, chunk) / sizeof(*words); i < end;
	     i++) {
		uint64_t actual = words[i];

		if (actual != integrity_word(key, i, mask))
			return fail_mismatch(self, i, generation, actual, err);
		if (rewrites)
			words[i] = actual ^ change;
	}
	self->generations[chunk] += rewrites;
	self->verified_bytes += chunk_bytes(self, chunk);
	return 0;
}

static void fill(struct integrity *self, uint64_t chunk)
{
	uint64_t *words = self->buffer.data, mask = integrity_mask(self->generations[chunk]);

	for (uint64_t i = chunk * CHUNK_WORDS; i < MIN((chunk + 1) * CHUNK_WORDS, self->words); i++)
		words[i] = integrity_word(self->key, i, mask);
}

/* A page is bound to its node, so it comes back there from swap. */
static int circulate(struct integrity *self, uint64_t chunk, bool swaps, struct error *err)
{
	char *start = (char *)self->buffer.data + chunk * INTEGRITY_CHUNK_BYTES;
	uint64_t bytes = chunk_bytes(self, chunk);

	if (self->away != self->home) {
		TRY(verify(self, chunk, false, err));
		TRY(trip_to_node(start, bytes, self->away, &self->progress->moved_up_bytes, err));
	}
	if (swaps || self->away != self->home)
		TRY(verify(self, chunk, false, err));
	if (swaps) {
		TRY(trip_to_swap(start, bytes, SPARED_PAGES, err));
		TRY(verify(self, chunk, false, err));
	}
	if (self->away != self->home)
		TRY(trip_to_node(start, bytes, self->home, &self->progress->moved_down_bytes, err));
	TRY(verify(self, chunk, true, err));
	if (!swaps)
		return 0;
	/* A page that has come back keeps its slot in swap, which would fill up. */
	if (madvise(start, bytes, MADV_DONTNEED) < 0)
		return fail_errno(err, "cannot give up swap slots");
	fill(self, chunk);
	return 0;
}

enum pass {
	PASS_CIRCULATE,
	PASS_CIRCULATE_AND_SWAP, /* the first of the chunks */
	PASS_REWRITE,
	PASS_VERIFY,
};

/* After one mismatch the rest are left, and corruption outranks any other failure. */
static int run_pass(struct integrity *self, enum pass pass, uint64_t first, uint64_t count,
                    struct error *err)
{
	_Atomic bool has_failed = false;

#pragma omp parallel for schedule(dynamic)
	for (uint64_t i = 0; i < count; i++) {
		uint64_t chunk = (first + i) % self->chunks;
		struct error own;

		if (has_failed)
			continue;
		self->progress->pulses++;
		if ((pass >= PASS_REWRITE
		             ? verify(self, chunk, pass == PASS_REWRITE, &own)
		             : circulate(self, chunk, pass == PASS_CIRCULATE_AND_SWAP && i == 0,
		                         &own)) == 0)
			continue;
#pragma omp critical
		if (!has_failed ||
		    (err->status != STATUS_CORRUPTION && own.status == STATUS_CORRUPTION)) {
			*err = own;
			has_failed = true;
		}
	}
	return has_failed ? error_code(err) : 0;
}

static int prepare(void **state, const json_t *job, struct workload_progress *progress,
                   json_t *facts, struct error *err)
{
	struct integrity *self = *state = xcalloc(1, sizeof(*self));
	const json_t *spec = doc_get(job, "workload");
	uint64_t bytes = doc_count(spec, "bytes"), chunks = divide_up(bytes, INTEGRITY_CHUNK_BYTES);

	*self = (struct integrity){ .progress = progress,
		                    .key = random_mix(doc_count(spec, "data.seed")),
		                    .words = bytes / sizeof(uint64_t),
		                    .chunks = chunks,
		                    .threads = doc_count(spec, "threads"),
		                    .generations = xcalloc(chunks, sizeof(uint64_t)),
		                    .home = (int)doc_count(job, "memory_node"),
		                    .away = (int)doc_count(job, "cpu_node"),
		                    .swap_bytes_per_ns =
		                            doc_flag(job, "has_swap")
		                                    ? doc_number(spec, "pageout_bytes_per_s") / 1e9
		                                    : 0 };
	TRY(paged_store_open(&self->buffer, bytes, paged_huge_pages(spec),
	                     doc_get(job, "placement"), err));
#pragma omp parallel for schedule(dynamic)
	for (uint64_t chunk = 0; chunk < chunks; chunk++) {
		fill(self, chunk);
		progress->swept_bytes += chunk_bytes(self, chunk);
	}
	paged_store_describe(&self->buffer, paged_huge_pages(spec) != HUGE_PAGES_NO, facts);
	if (!doc_flag(job, "has_swap") && doc_count(spec, "pageout_bytes"))
		doc_set_text(doc_object(facts, "flags"), "no_swap",
		             "no page went through swap; for that, run as root with tiers.ssd set");
	return 0;
}

static int step(void *state, UNUSED uint64_t number, struct error *err)
{
	struct integrity *self = state;
	uint64_t first = self->next_chunk, count = MIN(self->threads, self->chunks),
		 now_ns = clock_now_ns();
	bool swaps = self->swap_bytes_per_ns > 0 && now_ns >= self->swap_due_ns;

	if (swaps)
		self->swap_due_ns = now_ns + (uint64_t)((double)chunk_bytes(self, first) /
		                                        self->swap_bytes_per_ns);
	self->next_chunk = (first + count) % self->chunks;
	return run_pass(self, swaps ? PASS_CIRCULATE_AND_SWAP : PASS_CIRCULATE, first, count, err);
}

/* A chunk at an odd generation has had both states, and one at an even is about to. */
static int finish(void *state, UNUSED const json_t *order, json_t *facts, struct error *err)
{
	struct integrity *self = state;

	TRY(run_pass(self, PASS_REWRITE, 0, self->chunks, err));
	TRY(run_pass(self, PASS_VERIFY, 0, self->chunks, err));
	doc_set_count(facts, "verified_bytes", self->verified_bytes);
	paged_store_close(&self->buffer);
	free(self->generations);
	free(self);
	return 0;
}

const struct workload_engine integrity_engine = { &integrity_type, prepare, step, NULL, finish };
