#include "workloads/probes/buffer.h"

#include "base/pattern.h"

int probe_buffer_open(struct paged_store *buffer, const json_t *job,
                      struct workload_progress *progress, json_t *facts, struct error *err)
{
	enum huge_pages huge_pages = paged_huge_pages(doc_get(job, "workload"));
	uint64_t bytes = doc_count(job, "workload.bytes");

	TRY(paged_store_open(buffer, bytes, huge_pages, doc_get(job, "placement"), err));
#pragma omp parallel for schedule(dynamic)
	for (uint64_t at = 0; at < bytes; at += 2 * MIB) {
		pattern_fill((uint64_t *)((char *)buffer->data + at), at, MIN(2 * MIB, bytes - at));
		progress->swept_bytes += MIN(2 * MIB, bytes - at);
	}
	paged_store_describe(buffer, huge_pages != HUGE_PAGES_NO, facts);
	if (doc_flag(job, "workload.node.is_cached"))
		doc_set_text(doc_object(facts, "flags"), "cached",
		             "its buffer is under four times the last-level cache, which then "
		             "serves part of it; raise workload.size");
	return 0;
}
