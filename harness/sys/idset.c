#include "sys/idset.h"

#include <ctype.h>

#include "sys/kfile.h"

#define ID_MAX 65535

hwloc_bitmap_t idset_new(void)
{
	return must(hwloc_bitmap_alloc());
}

/* hwloc's own parser would take "3-" for an infinite set, and "010" for 8. */
bool idset_parse(hwloc_bitmap_t set, const char *list)
{
	auto_words struct words ranges = { 0 };

	if (*list)
		words_split(&ranges, list, ',');
	for (size_t i = 0; i < ranges.count; i++) {
		char *end = ranges.items[i];
		unsigned long first, last;

		if (!isdigit((unsigned char)*end))
			return false;
		last = first = strtoul(end, &end, 10);
		if (end[0] == '-' && isdigit((unsigned char)end[1]))
			last = strtoul(end + 1, &end, 10);
		if (*end || last < first || last > ID_MAX)
			return false;
		hwloc_bitmap_set_range(set, (unsigned int)first, (int)last);
	}
	return true;
}

bool idset_parse_mask(hwloc_bitmap_t set, const char *mask)
{
	int id = 0;

	for (size_t i = strlen(mask); i-- > 0;) {
		unsigned long digit = strtoul((char[]){ mask[i], '\0' }, NULL, 16);

		if (mask[i] == ',')
			continue;
		if (!isxdigit((unsigned char)mask[i]) || id > ID_MAX)
			return false;
		for (int bit = 0; bit < 4; bit++, id++)
			if (digit >> bit & 1)
				idset_add(set, id);
	}
	return true;
}

void idset_add_numbered(hwloc_bitmap_t set, const char *root, const char *prefix, int limit)
{
	auto_words struct words paths = { 0 };

	kfile_glob(&paths, root, "%s[0-9]*", prefix);
	for (size_t i = 0; i < paths.count; i++) {
		char *end;
		long id = strtol(paths.items[i] + strlen(prefix), &end, 10);

		if (!*end && id < limit)
			idset_add(set, (int)id);
	}
}

char *idset_text(hwloc_const_bitmap_t set)
{
	char *text = NULL;

	hwloc_bitmap_list_asprintf(&text, set);
	return must(text);
}

json_t *idset_to_json(hwloc_const_bitmap_t set)
{
	json_t *array = json_array();

	for_each_id(id, set)
		json_array_append_new(array, json_integer(id));
	return array;
}

hwloc_bitmap_t idset_from_json(const json_t *array)
{
	hwloc_bitmap_t set = idset_new();

	for (size_t i = 0; i < json_array_size(array); i++)
		idset_add(set, (int)doc_count_at(array, i));
	return set;
}
