#include "base/alloc.h"

#include "base/units.h"

void *alloc_zeroed(size_t count, size_t size, const char *purpose, struct error *err)
{
	void *memory = calloc(count ? count : 1, size);

	if (!memory)
		error_set_errno(err, "cannot allocate %s for %s",
		                units_bytes((double)count * (double)size).text, purpose);
	return memory;
}
