#include "sys/memory/zoneinfo.h"

#include "sys/kfile.h"

#define for_each_zone(zone, info)                                                                  \
	for (const struct zone *(zone) = (info)->zones;                                            \
	     (zone) && (zone) < (info)->zones + (info)->count; (zone)++)

static uint64_t largest_number(const char *text)
{
	uint64_t largest = 0;

	for (char *next = strpbrk(text, "0123456789"); next; next = strpbrk(next, "0123456789")) {
		uint64_t number = strtoull(next, &next, 10);

		largest = MAX(largest, number);
	}
	return largest;
}

static void parse_line(struct zone *zone, const char *line)
{
	if (text_after(line, "pages free "))
		zone->free = largest_number(line);
	else if (text_after(line, "count:"))
		zone->per_cpu += largest_number(line);
	else if (text_after(line, "min "))
		zone->min = largest_number(line);
	else if (text_after(line, "high "))
		zone->reserved += zone->high = largest_number(line);
	else if (text_after(line, "protection:"))
		zone->reserved += largest_number(line);
	else if (text_after(line, "boost "))
		zone->reserved -= zone->boost = largest_number(line); /* "high" includes it */
	else if (text_after(line, "nr_inactive_file ") || text_after(line, "nr_active_file ") ||
	         text_after(line, "nr_slab_reclaimable "))
		zone->reclaimable += largest_number(line);
	else if (text_after(line, "managed "))
		zone->managed = largest_number(line);
	else if (text_after(line, "spanned "))
		zone->spanned = largest_number(line);
	else if (text_after(line, "start_pfn:"))
		zone->first_frame = largest_number(line);
}

int zoneinfo_read(const char *root, struct zoneinfo *info, struct error *err)
{
	auto_free char *text = kfile_read(root, "/proc/zoneinfo");
	struct zone *zone = NULL;

	*info = (struct zoneinfo){ .page_bytes = page_size() };
	if (!text)
		return fail_errno(err, "cannot read /proc/zoneinfo");
	for_each_line(line, text) {
		const char *node = text_after(line, "Node ");

		if (node) {
			zone = APPEND(info->zones, info->count);
			zone->node = (int)strtol(node, NULL, 10);
		} else if (zone) {
			parse_line(zone, text_trim(line));
		}
	}
	return 0;
}

void zoneinfo_free(struct zoneinfo *info)
{
	free(info->zones);
	*info = (struct zoneinfo){ 0 };
}

uint64_t zoneinfo_free_bytes(const struct zoneinfo *info, int node)
{
	uint64_t pages = 0;

	for_each_zone(zone, info)
		if (zone->node == node && zone->free > zone->reserved + zone->boost)
			pages += zone->free - zone->reserved - zone->boost;
	return pages * info->page_bytes;
}

uint64_t zoneinfo_available_bytes(const struct zoneinfo *info, int node)
{
	uint64_t pages = 0;

	for_each_zone(zone, info)
		if (zone->node == node)
			pages += MAX(zone->free + zone->per_cpu, zone->reserved) - zone->reserved +
			         zone->reclaimable;
	return pages * info->page_bytes;
}

uint64_t zoneinfo_tier_bytes(const struct zoneinfo *info, int node, uint64_t node_bytes)
{
	uint64_t pages = 0;

	for_each_zone(zone, info)
		pages += zone->node == node ? zone->managed : 0;
	return zoneinfo_available_bytes(info, node) + node_bytes -
	       MIN(node_bytes, pages * info->page_bytes);
}

uint64_t zoneinfo_gap_bytes(const struct zoneinfo *info, int node)
{
	uint64_t pages = 0;

	/* An empty zone has watermarks too. */
	for_each_zone(zone, info)
		if (zone->node == node && zone->managed && zone->high > zone->min)
			pages += zone->high - zone->min;
	return pages * info->page_bytes;
}

uint64_t zoneinfo_least_gap_bytes(const struct zoneinfo *info, int node)
{
	uint64_t pages = 0;

	for_each_zone(zone, info)
		if (zone->node == node && zone->managed && zone->min > zone->boost)
			pages += (zone->min - zone->boost) / 2;
	return pages * info->page_bytes;
}

int zoneinfo_node_of_frame(const struct zoneinfo *info, uint64_t frame)
{
	int node = -1;

	for_each_zone(zone, info) {
		if (!zone->first_frame || frame - zone->first_frame >= zone->spanned)
			continue;
		if (node >= 0 && node != zone->node)
			return -1;
		node = zone->node;
	}
	return node;
}
