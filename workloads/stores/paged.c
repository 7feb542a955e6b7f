#include "workloads/stores/paged.h"

#include <sys/mman.h>

#include "base/units.h"
#include "sys/kfile.h"
#include "sys/memory/pages.h"

enum huge_pages paged_huge_pages(const json_t *spec)
{
	const char *choice = doc_text(spec, "huge_pages");

	return text_equal(choice, "no")    ? HUGE_PAGES_NO
	       : text_equal(choice, "yes") ? HUGE_PAGES_YES
	                                   : HUGE_PAGES_SYSTEM;
}

int paged_store_open(struct paged_store *store, uint64_t bytes, enum huge_pages huge_pages,
                     const json_t *placement, struct error *err)
{
	auto_bitmap hwloc_bitmap_t nodes = idset_from_json(doc_get(placement, "nodes"));
	enum pages_mode mode = (enum pages_mode)doc_count(placement, "mode");
	uint64_t huge_page = huge_page_size();
	uint64_t span = roundup(bytes, page_size());

	*store = (struct paged_store){ .bytes = bytes, .mapping_bytes = span + huge_page };
	store->mapping = mmap(NULL, store->mapping_bytes, PROT_READ | PROT_WRITE,
	                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (store->mapping == MAP_FAILED) {
		store->mapping = NULL;
		(void)fail_errno(err, "cannot map %s", units_bytes((double)bytes).text);
		return with_remedy(err, "check ulimit -v and vm.overcommit_memory");
	}
	store->data = (char *)store->mapping + (-(uintptr_t)store->mapping & (huge_page - 1));

	if (huge_pages == HUGE_PAGES_NO)
		madvise(store->data, span, MADV_NOHUGEPAGE); /* fails only if there are none */
	if (huge_pages == HUGE_PAGES_YES && madvise(store->data, span, MADV_HUGEPAGE) < 0) {
		(void)fail_errno(err, "cannot ask for transparent huge pages");
		return with_remedy(err, "set huge_pages = no");
	}
	/* Even an explicit local policy would stop promotion, so the default is left unsaid. */
	return mode == PAGES_DEFAULT ? 0 : pages_place(store->data, span, mode, nodes, err);
}

void paged_store_describe(const struct paged_store *store, bool count_huge_pages, json_t *facts)
{
	auto_free char *totals =
		count_huge_pages ? kfile_read("", "/proc/self/smaps_rollup") : NULL;
	const char *line = totals ? strstr(totals, "AnonHugePages:") : NULL;

	doc_set_count(facts, "address", (uintptr_t)store->data);
	doc_set_count(facts, "bytes", store->bytes);
	if (line)
		doc_set_count(facts, "huge_page_bytes",
		              strtoull(strchr(line, ' '), NULL, 10) * KIB);
}

static void advise_inside(const struct paged_store *store, uint64_t offset, uint64_t bytes,
                          int advice)
{
	uint64_t start = roundup(offset, page_size()),
		 end = (offset + bytes) / page_size() * page_size();

	if (start < end)
		madvise((char *)store->data + start, end - start, advice);
}

void paged_store_expect(const struct paged_store *store, uint64_t offset, uint64_t bytes)
{
	advise_inside(store, offset, bytes, MADV_WILLNEED);
}

void paged_store_discard(const struct paged_store *store, uint64_t offset, uint64_t bytes)
{
	advise_inside(store, offset, bytes, MADV_DONTNEED);
}

void paged_store_close(struct paged_store *store)
{
	if (store->mapping)
		munmap(store->mapping, store->mapping_bytes);
	*store = (struct paged_store){ 0 };
}
