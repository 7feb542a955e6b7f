/*
 * The latency probe's peer, which shares no code with it: chase BYTES yes|no prints the mean
 * nanoseconds of a load on a cycle made by Sattolo's shuffle, with or without huge pages.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#define ALIGNMENT ((size_t)2 << 20)
#define LOADS 10000000

struct line {
	_Alignas(64) struct line *volatile next;
};

static double now_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static struct line *follow(struct line *at)
{
	for (int i = 0; i < LOADS; i++)
		at = at->next;
	return at;
}

int main(int argc, char **argv)
{
	size_t bytes = argc == 3 ? strtoull(argv[1], NULL, 10) : 0,
	       count = bytes / sizeof(struct line);
	struct line *lines = count ? aligned_alloc(ALIGNMENT, bytes) : NULL, *at;
	double start_ns;

	if (!lines)
		return 2;
	madvise(lines, bytes, strcmp(argv[2], "yes") == 0 ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
	for (size_t i = 0; i < count; i++)
		lines[i].next = &lines[i];
	for (size_t i = count - 1; i > 0; i--) {
		size_t j = (size_t)(drand48() * (double)i);

		at = lines[i].next;
		lines[i].next = lines[j].next;
		lines[j].next = at;
	}
	at = follow(lines);
	start_ns = now_ns();
	follow(at);
	printf("%f\n", (now_ns() - start_ns) / LOADS);
	free(lines);
	return 0;
}
