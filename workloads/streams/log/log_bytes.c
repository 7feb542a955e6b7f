#include "workloads/streams/log/log_bytes.h"

#include <archive.h>
#include <fcntl.h>
#include <zlib.h>

#include "base/text.h"

#define BLOCK_BYTES (64 * KIB)

/*
 * libarchive does not check gzip's CRC, so a damaged file would give wrong ids. It therefore gets
 * its input through zlib, which does check, and which passes on unchanged whatever is not gzip.
 */
static la_ssize_t read_block(struct archive *archive, void *context, const void **block)
{
	struct log_bytes *bytes = context;
	int got = gzread(bytes->gz, bytes->block, BLOCK_BYTES), problem;

	*block = bytes->block;
	gzerror(bytes->gz, &problem);
	if (problem == Z_OK)
		return got;
	archive_set_error(archive, problem == Z_ERRNO ? errno : EILSEQ, "bad gzip data");
	return -1;
}

static int fail_read(const struct log_bytes *bytes, struct error *err)
{
	errno = archive_errno(bytes->archive);
	if (errno <= 0 || errno == EILSEQ)
		return fail_input(err,
		                  "cannot read %s: its compressed data is damaged or cut short",
		                  bytes->name);
	(void)fail_errno(err, "cannot read %s", bytes->name);
	return as_input_error(err);
}

static int start_reading(struct log_bytes *bytes, struct error *err)
{
	struct archive_entry *entry;
	int status;

	bytes->archive = must(archive_read_new());
	archive_read_support_filter_zstd(bytes->archive);
	archive_read_support_filter_xz(bytes->archive);
	archive_read_support_filter_bzip2(bytes->archive);
	archive_read_support_format_raw(bytes->archive);
	archive_read_support_format_empty(bytes->archive);
	status = archive_read_open(bytes->archive, bytes, NULL, read_block, NULL)
	                 ?: archive_read_next_header(bytes->archive, &entry);
	return status < 0 ? fail_read(bytes, err) : 0;
}

int log_bytes_open(struct log_bytes *bytes, const char *path, struct error *err)
{
	bool piped = text_equal(path, "-");

	*bytes = (struct log_bytes){ .name = xstrdup(piped ? "stdin" : path),
		                     .block = xcalloc(BLOCK_BYTES, 1),
		                     .fd = piped ? dup(STDIN_FILENO)
		                                 : open(path, O_RDONLY | O_CLOEXEC) };
	if (bytes->fd < 0) {
		(void)fail_errno(err, "cannot read %s", path);
		return as_input_error(err);
	}
	bytes->gz = must(gzdopen(bytes->fd, "rb"));
	gzbuffer(bytes->gz, BLOCK_BYTES / 2);
	return start_reading(bytes, err);
}

ssize_t log_bytes_read(struct log_bytes *bytes, void *into, size_t wanted, struct error *err)
{
	bool is_empty = archive_format(bytes->archive) == ARCHIVE_FORMAT_EMPTY;
	ssize_t got = is_empty ? 0 : archive_read_data(bytes->archive, into, wanted);

	if (got < 0)
		return fail_read(bytes, err);
	bytes->read_bytes += (uint64_t)got;
	if (bytes->uncached)
		posix_fadvise(bytes->fd, 0, gzoffset(bytes->gz), POSIX_FADV_DONTNEED);
	return got;
}

int log_bytes_rewind(struct log_bytes *bytes, struct error *err)
{
	if (gzrewind(bytes->gz) < 0)
		return fail_errno(err, "cannot go back to the start of %s", bytes->name);
	archive_read_free(bytes->archive);
	return start_reading(bytes, err);
}

bool log_bytes_are_compressed(const struct log_bytes *bytes)
{
	return !gzdirect(bytes->gz) || archive_filter_count(bytes->archive) > 1;
}

void log_bytes_close(struct log_bytes *bytes)
{
	if (bytes->archive)
		archive_read_free(bytes->archive);
	if (bytes->gz)
		gzclose(bytes->gz);
	free(bytes->name);
	free(bytes->block);
	*bytes = (struct log_bytes){ 0 };
}
