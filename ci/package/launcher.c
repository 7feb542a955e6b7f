/*
 * Stands for each program of a bundle, and starts the real one in runtime/ with the loader and the
 * libraries there. A program can name its loader only by an absolute path, and LD_LIBRARY_PATH
 * would reach fio, QEMU and the user's own command too.
 */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	static char own[PATH_MAX], runtime[PATH_MAX + 16], loader[PATH_MAX + 32],
		program[2 * PATH_MAX];
	char *first[] = { loader, "--library-path", runtime, "--argv0", own, program }, **words,
	     *name;
	size_t count = sizeof(first) / sizeof(*first);

	if (argc < 1 || (!realpath("/proc/self/exe", own) && !realpath(argv[0], own))) {
		perror("tierbench: cannot find its own folder");
		return 3;
	}
	name = strrchr(own, '/');
	snprintf(runtime, sizeof(runtime), "%.*s/runtime", (int)(name - own), own);
	snprintf(loader, sizeof(loader), "%s/ld.so", runtime);
	snprintf(program, sizeof(program), "%s%.255s", runtime, name);
	words = calloc(count + (size_t)argc, sizeof(*words));
	if (words) {
		memcpy(words, first, sizeof(first));
		memcpy(words + count, argv + 1, ((size_t)argc - 1) * sizeof(*words));
		execv(loader, words);
	}
	perror(loader);
	free(words);
	return 3;
}
