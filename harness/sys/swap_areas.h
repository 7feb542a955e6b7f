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
void swap_areas_free(struct swap_areas *areas);
