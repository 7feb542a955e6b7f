/* Allocation, scope-bound cleanup and the small macros that every file needs. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define CLEANUP(function) __attribute__((cleanup(function)))
#define UNUSED __attribute__((unused))

#define KIB (UINT64_C(1) << 10)
#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)

/*
 * These serve bookkeeping of bounded size, and abort if even that is refused; the journal still
 * undoes the run. For memory whose size the user sets, see base/alloc.h.
 */
__attribute__((returns_nonnull)) void *must(void *allocation);
__attribute__((returns_nonnull)) void *xcalloc(size_t count, size_t size);
__attribute__((returns_nonnull)) char *xstrdup(const char *text);
__attribute__((returns_nonnull)) PRINTF(1) char *xasprintf(const char *format, ...);
__attribute__((returns_nonnull, format(printf, 1, 0))) char *xvasprintf(const char *format,
                                                                        va_list args);

/* In a function that takes `format, ...`: its arguments as a text, which the caller frees. */
#define FORMATTED(format)                                                                          \
	({                                                                                         \
		va_list args;                                                                      \
		char *formatted;                                                                   \
		va_start(args, format);                                                            \
		formatted = xvasprintf(format, args);                                              \
		va_end(args);                                                                      \
		formatted;                                                                         \
	})

/* Adds one zeroed element to a heap array, and evaluates to its address. */
#define APPEND(array, count)                                                                       \
	((array) = array_grow((array), (count), sizeof(*(array))), &(array)[(count)++])
__attribute__((returns_nonnull)) void *array_grow(void *array, size_t count, size_t size);

/* Declares `item`, a pointer that visits each element of an array in turn. */
#define for_each(item, array, count)                                                               \
	for (__typeof__(*(array)) *(item) = (array); (size_t)((item) - (array)) < (count); (item)++)

static inline uint64_t divide_up(uint64_t value, uint64_t unit)
{
	return value / unit + (value % unit != 0);
}

/* For qsort(): the smallest first. */
static inline int compare_uint64(const void *a, const void *b)
{
	uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;

	return (x > y) - (x < y);
}

static inline uint64_t page_size(void)
{
	return (uint64_t)sysconf(_SC_PAGESIZE);
}

static inline void free_pointer(void *pointer)
{
	free(*(void **)pointer);
}

static inline void close_fd(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

static inline void close_file(FILE **file)
{
	if (*file)
		fclose(*file);
	*file = NULL;
}

#define auto_free CLEANUP(free_pointer)
#define auto_fd CLEANUP(close_fd)
#define auto_file CLEANUP(close_file)

/* Hands over an auto_ pointer, so that leaving the scope does not release it. */
#define TAKE(pointer)                                                                              \
	({                                                                                         \
		__typeof__(pointer) taken = (pointer);                                             \
		(pointer) = NULL;                                                                  \
		taken;                                                                             \
	})
