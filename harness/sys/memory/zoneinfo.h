/* What /proc/zoneinfo says of each node's memory. */
#pragma once

#include "base/error.h"

/* In pages. */
struct zone {
	int node;
	uint64_t free;
	uint64_t per_cpu;  /* also free, but each for one CPU until the kernel drains them */
	uint64_t reserved; /* the high watermark and the reserve against higher zones */
	uint64_t boost;    /* a passing rise of all watermarks, not part of `reserved` */
	/* Page cache and slab: the node's whole figure, on one of its zones. */
	uint64_t reclaimable;
	uint64_t min, high, managed, first_frame, spanned;
};

struct zoneinfo {
	struct zone *zones;
	size_t count;
	uint64_t page_bytes; /* this machine's, unless the caller knows better */
};

int zoneinfo_read(const char *root, struct zoneinfo *info, struct error *err);
void zoneinfo_free(struct zoneinfo *info);

/* The node's free and reclaimable memory above the high watermark. */
uint64_t zoneinfo_available_bytes(const struct zoneinfo *info, int node);
/* The part of that which any CPU can take without waking reclaim. */
uint64_t zoneinfo_free_bytes(const struct zoneinfo *info, int node);
/* Its size as a tier: that, and what a kernel that initializes on demand has yet to add. */
uint64_t zoneinfo_tier_bytes(const struct zoneinfo *info, int node, uint64_t node_bytes);
/* From the min watermark to the high one: how far its use swings as reclaim comes and goes. */
uint64_t zoneinfo_gap_bytes(const struct zoneinfo *info, int node);
/* The narrowest that vm.watermark_scale_factor can make that gap: half of the min watermark. */
uint64_t zoneinfo_least_gap_bytes(const struct zoneinfo *info, int node);

/* The gap that a value of vm.watermark_scale_factor makes, unless that is below the least. */
static inline double zoneinfo_scaled_gap_bytes(double node_bytes, double factor)
{
	return 2 * node_bytes * factor / 1e4;
}

/* The node that holds a page frame, or -1 if that is unknown or ambiguous. */
int zoneinfo_node_of_frame(const struct zoneinfo *info, uint64_t frame);
