/* Memory whose size the user sets: too much of it is an error that names the size, not a crash. */
#pragma once

#include "base/error.h"

/*
 * Points `*array` at `count` zeroed elements, to be released with free(). `purpose` ends the
 * sentence "cannot allocate 12 GiB for ...", and should name the key that sets the size:
 *
 *	TRY(alloc_array(&batch->rows, lookups, "a batch's lookups (workload.batch)", err));
 */
#define alloc_array(array, count, purpose, err)                                                    \
	((*(array) = alloc_zeroed(count, sizeof(**(array)), purpose, err)) ? 0 : error_code(err))

/* The same for elements whose size has no type. It gives NULL, with `err` filled, if it fails. */
void *alloc_zeroed(size_t count, size_t size, const char *purpose, struct error *err);
