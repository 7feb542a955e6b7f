/* The bytes of a file that may be compressed with gzip, zstd, xz or bzip2. */
#pragma once

#include "base/error.h"

struct archive;
struct gzFile_s;

struct log_bytes {
	char *name; /* for messages */
	int fd;
	struct gzFile_s *gz;
	struct archive *archive;
	char *block;
	uint64_t read_bytes; /* after decompression, over all passes */
	bool uncached;       /* set this to have what was read dropped from the page cache */
};

/* "-" is standard input. `bytes` must not move afterwards. Close it even after a failure. */
int log_bytes_open(struct log_bytes *bytes, const char *path, struct error *err);
/* Returns how many bytes it got, which is less than `wanted` only at the end. */
ssize_t log_bytes_read(struct log_bytes *bytes, void *into, size_t wanted, struct error *err);
int log_bytes_rewind(struct log_bytes *bytes, struct error *err);
bool log_bytes_are_compressed(const struct log_bytes *bytes);
void log_bytes_close(struct log_bytes *bytes);
