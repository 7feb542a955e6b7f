/* The swap areas that are on, from /proc/swaps. */
#pragma once

#include "base/error.h"

#define SWAP_PRIORITY_MAX 32767

struct swap_area {
	char *path;
	bool is_file;
	uint64_t bytes, used_bytes;
	int priority;
};

struct swap_areas {
	struct swap_area *items;
	size_t count;
};

int swap_areas_read(const char *root, struct swap_areas *areas, struct error *err);
/* In all areas but the one at this path, which may be NULL. */
uint64_t swap_areas_used_elsewhere(const struct swap_areas *areas, const char *path);
void swap_areas_free(struct swap_areas *areas);
