#include "workloads/stores/store.h"

#include <sys/mman.h>

#include "model/channel.h"
#include "workloads/embedding/contents.h"

static float *home_of(const struct store *store, uint64_t row)
{
	return (float *)store->tables.data + row * store->row_floats;
}

static float *locate_on_host(void *context, uint64_t row, bool to_write)
{
	const struct store *store = context;

	return store->segment ? segment_locate(store->segment, home_of(store, row), to_write)
	                      : home_of(store, row);
}

static bool is_paged(const void *context, uint64_t row)
{
	const struct store *store = context;
	uint64_t bytes = store->row_floats * sizeof(float);

	if (store->cache && row_cache_find(store->cache, row))
		return false;
	return !store->segment ||
	       !extents_overlap(store->segment->extents, store->segment->extent_count,
	                        (struct extent){ row * bytes, (row + 1) * bytes });
}

static int open_cache(struct store *store, struct error *err)
{
	void *memory = mmap(NULL, store->cache_bytes, PROT_READ | PROT_WRITE,
	                    MAP_SHARED | MAP_POPULATE, CHANNEL_ACCELERATOR_FD, 0);

	if (memory == MAP_FAILED)
		return fail_errno(err, "cannot map the accelerator's memory");
	store->cache = xcalloc(1, sizeof(*store->cache));
	row_cache_init(store->cache, memory, store->cache_bytes, store->row_floats,
	               (struct row_backing){ locate_on_host, store });
	return 0;
}

int store_open(struct store *store, const struct embedding_spec *spec, const json_t *job,
               struct workload_progress *progress, struct error *err)
{
	*store = (struct store){ spec,
		                 .row_floats = embedding_row_floats(spec->dim, spec->optimizer),
		                 .progress = progress,
		                 .cache_bytes = doc_count(job, "accelerator_bytes") };
	if (doc_get(job, "mechanisms.managed"))
		return managed_open(&store->managed, spec, job, progress, &store->tables, err);
	TRY(paged_store_open(&store->tables, doc_count(job, "workload.bytes"),
	                     paged_huge_pages(doc_get(job, "workload")), doc_get(job, "placement"),
	                     err));
	if (store->cache_bytes)
		TRY(open_cache(store, err));
	if (doc_get(job, "mechanisms.segment")) {
		store->segment = xcalloc(1, sizeof(*store->segment));
		TRY(segment_open(store->segment, store->tables.data, spec, job, progress, err));
	}
	contents_fill(spec, store->tables.data, progress);
	return 0;
}

int store_start(struct store *store, const struct stream *stream, const json_t *job,
                struct error *err)
{
	if (store->managed)
		return managed_start(store->managed, stream, job, err);
	if (store->segment)
		TRY(segment_protect(store->segment, err));
	if (!doc_get(job, "mechanisms.hints"))
		return 0;
	return hinter_start(&store->hinter,
	                    &(struct hinter_request){ job, stream, &store->tables, store->progress,
	                                              is_paged, store },
	                    err);
}

int store_begin_step(struct store *store, uint64_t step, struct error *err)
{
	if (store->managed)
		return managed_begin_step(store->managed, err);
	return store->hinter ? hinter_step(store->hinter, step, err) : 0;
}

int store_end_step(struct store *store, struct error *err)
{
	if (store->managed)
		return managed_check(store->managed, err);
	return store->segment ? segment_apply(store->segment, err) : 0;
}

void store_locate(const struct store *store, const uint64_t *rows, size_t count, float **places)
{
	float *data = store->tables.data;
	uint64_t floats = store->row_floats;

	for (size_t i = 0; i < count; i++)
		places[i] = data + rows[i] * floats;
	for (size_t i = 0; store_redirects(store) && i < count; i++)
		places[i] = (store->cache ? row_cache_find(store->cache, rows[i]) : NULL)
		                    ?: locate_on_host((void *)store, rows[i], false);
}

float *store_claim(const struct store *store, float *place)
{
	if (store->managed)
		managed_claim(store->managed, place);
	if (store->cache && row_cache_mark_dirty(store->cache, place))
		return place;
	if (store->cache)
		store->progress->tallies[TALLY_CACHE_WRITEBACK_BYTES] +=
			store->row_floats * sizeof(float);
	return store->segment ? segment_locate(store->segment, place, true) : place;
}

void store_hold(struct store *store)
{
	if (store->managed)
		managed_hold(store->managed);
}

/* Puts every row back in `tables`. */
static int settle(struct store *store, json_t *facts, struct error *err)
{
	struct row_cache *cache = store->cache;

	hinter_stop(TAKE(store->hinter));
	if (store->segment) {
		TRY(segment_verify(store->segment, facts, err));
		TRY(segment_open_up(store->segment, err));
		segment_close(store->segment);
		free(TAKE(store->segment));
	}
	if (!cache)
		return 0;
#pragma omp parallel for schedule(dynamic, 256)
	for (uint64_t set = 0; set < cache->set_count; set++) {
		row_cache_flush(cache, set);
		store->progress->pulses += set % 256 == 0;
	}
	munmap(cache->rows, store->cache_bytes);
	free(TAKE(store->cache));
	return 0;
}

int store_finish(struct store *store, const struct kernels *kernels, const struct kernel_args *args,
                 uint64_t *checksum, json_t *facts, struct error *err)
{
	if (store->managed) {
		TRY(managed_add_checksum(store->managed, kernels, args, checksum, err));
		managed_close(TAKE(store->managed), facts);
	} else {
		TRY(settle(store, facts, err));
		*checksum += contents_checksum(store->spec, &store->tables, kernels, args,
		                               store->progress);
	}
	paged_store_close(&store->tables);
	return 0;
}
