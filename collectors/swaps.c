/* How full the run's swap file is, and how much is in the machine's other swap areas. */
#include "base/text.h"
#include "collectors/collectors.h"
#include "sys/memory/swap_areas.h"

static int read_swaps(UNUSED void *state, const struct collector_target *target,
                      UNUSED enum reading reading, json_t *out, struct error *err)
{
	CLEANUP(swap_areas_free) struct swap_areas areas = { 0 };

	TRY(swap_areas_read(target->root, &areas, err));
	doc_set_count(out, "other_used_bytes",
	              swap_areas_used_elsewhere(&areas, target->swap_path));
	for (size_t i = 0; i < areas.count; i++) {
		const struct swap_area *area = &areas.items[i];

		if (target->swap_path && text_equal(area->path, target->swap_path)) {
			doc_set_count(out, "size_bytes", area->bytes);
			doc_set_count(out, "used_bytes", area->used_bytes);
		}
	}
	return 0;
}

const struct collector swaps_collector = {
	.name = "swaps",
	.help = "Use of the run's swap file and of other swap areas",
	.read = read_swaps,
};
