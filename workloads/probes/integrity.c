/*
 * Each step takes some chunks from their node to the CPUs' and back, one of them perhaps by way of
 * swap, and verifies them at every stop. The fill and two last sweeps cover every word in both
 * states, however short the window is.
 */
#include "workloads/probes/integrity.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "base/alloc.h"
#include "workloads/probes/probe_spec.h"
#include "workloads/probes/trips.h"
#include "workloads/stores/region.h"
#include "workloads/threads/team.h"

#define CHUNK_WORDS (INTEGRITY_CHUNK_BYTES / sizeof(uint64_t))
#define SPARED_PAGES (INTEGRITY_CHUNK_BYTES / page_size() / 4)

struct integrity {
	struct region buffer;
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
			return xstrdup(
				"this is data that was written to that address at another time");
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
	               : with_remedy(err, "the page had just been moved there from node %d",
	                             self->home);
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
		return fail_errno(err, "cannot release swap slots");
	fill(self, chunk);
	return 0;
}

enum pass {
	PASS_CIRCULATE,
	PASS_CIRCULATE_AND_SWAP, /* the first of the chunks */
	PASS_REWRITE,
	PASS_VERIFY,
};

/* After one mismatch the rest are left. */
static int run_pass(struct integrity *self, enum pass pass, uint64_t first, uint64_t count,
                    struct error *err)
{
	struct team_failure failure = { 0 };

#pragma omp parallel for schedule(dynamic)
	for (uint64_t i = 0; i < count; i++) {
		uint64_t chunk = (first + i) % self->chunks;
		bool swaps = pass == PASS_CIRCULATE_AND_SWAP && i == 0;
		struct error own;
		int result;

		if (failure.has_failed)
			continue;
		self->progress->pulses++;
		result = pass >= PASS_REWRITE ? verify(self, chunk, pass == PASS_REWRITE, &own)
		                              : circulate(self, chunk, swaps, &own);
		team_keep_failure(&failure, result, &own);
	}
	return team_check(&failure, err);
}

static int prepare(void *state, struct worker *worker, struct error *err)
{
	struct integrity *self = state;
	const struct job *job = &worker->job;
	uint64_t bytes = job->workload.bytes, chunks = divide_up(bytes, INTEGRITY_CHUNK_BYTES);
	struct probe_spec spec;

	schema_read(&probe_spec_schema, job->workload.whole, &spec);
	*self = (struct integrity){
		.progress = worker->progress,
		.key = random_mix(spec.seed),
		.words = bytes / sizeof(uint64_t),
		.chunks = chunks,
		.threads = job->workload.threads,
		.home = job->memory_node,
		.away = job->cpu_node,
		.swap_bytes_per_ns = job->has_swap ? (double)spec.pageout_bytes_per_s / 1e9 : 0,
	};
	TRY(region_open_placed(&self->buffer, bytes, job, err));
	TRY(alloc_array(&self->generations, chunks, "the state of the buffer (workload.size)",
	                err));
#pragma omp parallel for schedule(dynamic)
	for (uint64_t chunk = 0; chunk < chunks; chunk++) {
		fill(self, chunk);
		worker->progress->swept_bytes += chunk_bytes(self, chunk);
	}
	region_describe(&self->buffer, worker);
	if (!job->has_swap && spec.pageout_bytes)
		worker_facts_flag(&worker->facts, "no_swap",
		                  "no page went through swap, so that path was not tested; to test "
		                  "it, run as root with tiers.ssd set");
	return 0;
}

static int step(void *state, UNUSED struct worker *worker, struct error *err)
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
static int finish(void *state, struct worker *worker, UNUSED const struct order *order,
                  struct error *err)
{
	struct integrity *self = state;

	TRY(run_pass(self, PASS_REWRITE, 0, self->chunks, err));
	TRY(run_pass(self, PASS_VERIFY, 0, self->chunks, err));
	worker->facts.verified_bytes = (double)self->verified_bytes;
	region_close(&self->buffer);
	free(self->generations);
	return 0;
}

const struct workload_engine integrity_engine = { "integrity", sizeof(struct integrity),
	                                          prepare,     step,
	                                          NULL,        finish };
