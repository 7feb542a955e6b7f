/* Sets of node or CPU numbers, as hwloc bitmaps. Numbers may be sparse and need not include 0. */
#pragma once

#include <hwloc.h>

#include "base/doc.h"

#define IDSET_NODE_LIMIT 1024 /* the kernel's largest MAX_NUMNODES */

#define for_each_id(id, set)                                                                       \
	for (int(id) = hwloc_bitmap_first(set); (id) >= 0; (id) = hwloc_bitmap_next(set, id))

static inline void idset_free(hwloc_bitmap_t *set)
{
	hwloc_bitmap_free(*set);
}

#define auto_bitmap CLEANUP(idset_free)

hwloc_bitmap_t idset_new(void);
/* Adds a list such as "0-3,8". False if it is malformed. */
bool idset_parse(hwloc_bitmap_t set, const char *list);
/* The same for a mask such as "00000001,0000000f". */
bool idset_parse_mask(hwloc_bitmap_t set, const char *mask);
/* Adds each N below `limit` for which the kernel has a file or folder named PREFIX and then N. */
void idset_add_numbered(hwloc_bitmap_t set, const char *root, const char *prefix, int limit);
/* The caller frees it. */
char *idset_text(hwloc_const_bitmap_t set);
json_t *idset_to_json(hwloc_const_bitmap_t set);
hwloc_bitmap_t idset_from_json(const json_t *array);

static inline bool idset_has(hwloc_const_bitmap_t set, int id)
{
	return id >= 0 && hwloc_bitmap_isset(set, (unsigned int)id);
}

static inline void idset_add(hwloc_bitmap_t set, int id)
{
	hwloc_bitmap_set(set, (unsigned int)id);
}

/* The member after `id` or, after the last, the first. */
static inline int idset_next_in_ring(hwloc_const_bitmap_t set, int id)
{
	return hwloc_bitmap_next(set, id) >= 0 ? hwloc_bitmap_next(set, id)
	                                       : hwloc_bitmap_first(set);
}
