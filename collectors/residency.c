/* Where the workload's pages are, from a fixed sample of them: the cost does not grow with size. */

#include "collectors/collectors.h"
#include "sys/kfile.h"
#include "sys/memory/pages.h"

/* The standard error of a share is then at most 0.8% at an edge, and 1.6% between. */
#define EDGE_PAGES RESIDENCY_PAGES_MAX
#define SAMPLE_PAGES (RESIDENCY_PAGES_MAX / 4)

static int sample_pages(const struct collector_target *target, enum reading reading, json_t *out,
                        struct error *err)
{
	uint64_t page = page_size(), pages = divide_up(target->bytes, page);
	size_t count = MIN(pages, reading == READING_EDGE ? EDGE_PAGES : SAMPLE_PAGES);
	auto_free void **addresses = xcalloc(count, sizeof(*addresses));
	auto_free int *places = xcalloc(count, sizeof(*places));
	uint64_t on_node[IDSET_NODE_LIMIT] = { 0 }, swapped = 0, untouched = 0, unknown = 0;

	if (!count)
		return 0;
	for (size_t i = 0; i < count; i++)
		addresses[i] = (void *)(target->address + pages_sample(pages, count, i, 0) * page);
	TRY(pages_locate(target->worker, addresses, count, places, err));
	for (size_t i = 0; i < count; i++) {
		swapped += places[i] == PAGE_SWAPPED;
		untouched += places[i] == PAGE_UNTOUCHED;
		unknown += places[i] == PAGE_NODE_UNKNOWN;
		if (places[i] >= 0 && places[i] < IDSET_NODE_LIMIT)
			on_node[places[i]]++;
	}

	doc_set_count(out, "bytes", target->bytes);
	doc_set_count(out, "sampled", count);
	doc_set_count(out, "swapped", swapped);
	doc_set_count(out, "untouched", untouched);
	doc_set_count(out, "unknown", unknown);
	for (int node = 0; node < IDSET_NODE_LIMIT; node++) {
		char id[16];

		if (on_node[node]) {
			snprintf(id, sizeof(id), "%d", node);
			doc_set_count(doc_object(out, "nodes"), id, on_node[node]);
		}
	}
	return 0;
}

/* `fields` is like "N0=4096 N1=0". Returns their pages. */
static uint64_t add_node_pages(char *fields, json_t *out)
{
	uint64_t pages = 0;

	for (char *field; (field = strsep(&fields, " "));) {
		const char *node = text_after(strsep(&field, "="), "N");
		uint64_t on_node = strtoull(field ?: "0", NULL, 10) / page_size();

		if (node && on_node)
			doc_add_count(doc_object(out, "nodes"), node, on_node);
		pages += on_node;
	}
	return pages;
}

/* A foreign program has no one range. Its cgroup counts all the pages that could be swapped. */
static int count_pages(const struct collector_target *target, json_t *out, struct error *err)
{
	auto_free char *text = kfile_read(target->root, "%s/memory.numa_stat", target->cgroup);
	/* A page that was read back may keep its place in swap. */
	double swap_bytes =
		kfile_number(target->root, "%s/memory.swap.current", target->cgroup) -
		kfile_field(target->root, "\nswapcached ", "%s/memory.stat", target->cgroup);
	uint64_t pages = (uint64_t)fmax(swap_bytes, 0) / page_size();

	if (!text || isnan(swap_bytes))
		return fail_host(
			err, "the cgroup does not report its memory for each node and its swap");
	doc_set_count(out, "swapped", pages);
	doc_set_count(out, "untouched", 0);
	doc_set_count(out, "unknown", 0);
	for_each_line(line, text)
		if (text_after(line, "anon ") || text_after(line, "shmem "))
			pages += add_node_pages(strchr(line, ' ') + 1, out);
	doc_set_count(out, "bytes", pages * page_size());
	doc_set_count(out, "sampled", pages);
	return 0;
}

static int read_residency(UNUSED void *state, const struct collector_target *target,
                          enum reading reading, json_t *out, struct error *err)
{
	if (!target->is_foreign)
		return sample_pages(target, reading, out, err);
	return target->cgroup ? count_pages(target, out, err) : fail_no_cgroup(err);
}

static int probe(UNUSED const struct collector_target *target, struct error *err)
{
	int place = 0;

	return pages_locate(getpid(), (void *[]){ &place }, 1, &place, err);
}

const struct collector residency_collector = {
	.name = "residency",
	.help = "Which node, or swap, holds the workload's pages",
	.live_only = true,
	.probe = probe,
	.read = read_residency,
};
