#include "sys/memory/swap_areas.h"

#include <libmount.h>

#include "sys/kfile.h"

int swap_areas_read(const char *root, struct swap_areas *areas, struct error *err)
{
	auto_free char *text = kfile_read(root, "/proc/swaps");

	*areas = (struct swap_areas){ 0 };
	if (!text) {
		(void)fail_errno(err, "cannot read /proc/swaps");
		return with_remedy(err, "use a kernel built with CONFIG_SWAP");
	}
	/* "path type size used priority", in KiB, under a header. */
	for_each_line(line, text) {
		char *rest, *path = strtok_r(line, " \t", &rest);
		const char *type = path && *path == '/' ? strtok_r(NULL, " \t", &rest) : NULL;
		struct swap_area *area;

		if (!type)
			continue;
		area = APPEND(areas->items, areas->count);
		area->path = must(mnt_unmangle(path)); /* a space is written \040 */
		area->is_file = text_equal(type, "file");
		area->bytes = strtoull(rest, &rest, 10) * KIB;
		area->used_bytes = strtoull(rest, &rest, 10) * KIB;
		area->priority = (int)strtol(rest, NULL, 10);
	}
	return 0;
}

uint64_t swap_areas_used_elsewhere(const struct swap_areas *areas, const char *path)
{
	uint64_t bytes = 0;

	for_each(area, areas->items, areas->count)
		if (!path || !text_equal(area->path, path))
			bytes += area->used_bytes;
	return bytes;
}

void swap_areas_free(struct swap_areas *areas)
{
	for (size_t i = 0; i < areas->count; i++)
		free(areas->items[i].path);
	free(areas->items);
	*areas = (struct swap_areas){ 0 };
}
