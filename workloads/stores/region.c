#include "workloads/stores/region.h"

#include <sys/mman.h>

#include "base/units.h"
#include "sys/kfile.h"

static bool may_have_huge_pages(enum huge_pages huge_pages)
{
	return huge_pages == HUGE_PAGES_YES || huge_pages == HUGE_PAGES_SYSTEM;
}

int region_open(struct region *region, uint64_t bytes, enum huge_pages huge_pages,
                struct error *err)
{
	uint64_t huge_page = pages_huge_bytes("", page_size());
	uint64_t span = roundup(bytes, page_size());

	*region = (struct region){ .bytes = bytes, .mapping_bytes = span + huge_page };
	region->mapping = mmap(NULL, region->mapping_bytes, PROT_READ | PROT_WRITE,
	                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (region->mapping == MAP_FAILED) {
		region->mapping = NULL;
		(void)fail_errno(err, "cannot map %s", units_bytes((double)bytes).text);
		return with_remedy(err, "check ulimit -v and vm.overcommit_memory");
	}
	region->data = (char *)region->mapping + (-(uintptr_t)region->mapping & (huge_page - 1));

	if (!may_have_huge_pages(huge_pages))
		madvise(region->data, span, MADV_NOHUGEPAGE); /* fails only if there are none */
	if (huge_pages == HUGE_PAGES_YES && madvise(region->data, span, MADV_HUGEPAGE) < 0) {
		(void)fail_errno(err, "cannot ask for transparent huge pages");
		return with_remedy(err, "set huge_pages = no");
	}
	return 0;
}

int region_open_placed(struct region *region, uint64_t bytes, const struct job *job,
                       struct error *err)
{
	TRY(region_open(region, bytes, job->workload.huge_pages, err));
	/* Even an explicit local policy would stop promotion, so the default is left unsaid. */
	if (job->placement_mode == PAGES_DEFAULT)
		return 0;
	return pages_place(region->data, roundup(bytes, page_size()), job->placement_mode,
	                   job->placement_nodes, err);
}

void region_describe(const struct region *region, struct worker *worker)
{
	worker->facts.address = (uintptr_t)region->data;
	worker->facts.bytes = region->bytes;
	/* Only if it may have any, as this walks the page table. */
	if (may_have_huge_pages(worker->job.workload.huge_pages))
		worker->facts.huge_page_bytes =
			kfile_field("", "AnonHugePages:", "/proc/self/smaps_rollup") * KIB;
}

void region_check_peak(struct worker *worker)
{
	const double memory_bytes = (double)(worker->job.fast_bytes + worker->job.slow_bytes);
	struct worker_facts *facts = &worker->facts;

	facts->peak_bytes = kfile_field("", "VmHWM:", "/proc/self/status") * KIB;
	if (facts->peak_bytes > memory_bytes)
		worker_facts_invalidate(facts, "the worker used %s, but its tiers have %s",
		                        units_bytes(facts->peak_bytes).text,
		                        units_bytes(memory_bytes).text);
}

void region_advise(const struct region *region, uint64_t offset, uint64_t bytes, int advice)
{
	uint64_t start = roundup(offset, page_size());
	uint64_t end = (offset + bytes) / page_size() * page_size();

	if (start < end)
		madvise((char *)region->data + start, end - start, advice);
}

void region_close(struct region *region)
{
	if (region->mapping)
		munmap(region->mapping, region->mapping_bytes);
	*region = (struct region){ 0 };
}
