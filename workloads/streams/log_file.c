#include "workloads/streams/log_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <zlib.h>

#include "base/text.h"

#define BUFFER_BYTES (256 * KIB)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

int log_file_blame(const struct log_file *file, struct error *err)
{
	auto_free char *place = xasprintf("%s:%" PRIu64, file->name, file->line_number);

	return with_place(err, place);
}

static int refill(struct log_file *file, struct error *err)
{
	size_t kept = file->end - file->start, wanted = BUFFER_BYTES - kept;
	int got, problem;

	memmove(file->buffer, file->buffer + file->start, kept);
	got = gzread(file->gz, file->buffer + kept, (unsigned int)wanted);
	gzerror(file->gz, &problem);
	if (got < 0 || problem != Z_OK)
		return fail_input(err, "cannot read %s after line %" PRIu64 ": %s", file->name,
		                  file->line_number,
		                  problem == Z_ERRNO ? strerror(errno)
		                                     : "the gzip data is damaged or cut short");
	/* Lines that end with a carriage return alone, as some spreadsheets save them. */
	if (!file->read_bytes)
		file->has_bare_returns = !memchr(file->buffer, '\n', (size_t)got);
	for_each(byte, file->buffer + kept, file->has_bare_returns ? (size_t)got : 0)
		if (*byte == '\r')
			*byte = '\n';
	file->start = 0;
	file->end = kept + (size_t)got;
	file->read_bytes += (uint64_t)got;
	file->at_end = (size_t)got < wanted;
	if (file->at_end && file->end && file->buffer[file->end - 1] != '\n')
		file->buffer[file->end++] = '\n';
	file->buffer[file->end] = '\0';
	if (file->uncached)
		posix_fadvise(file->fd, 0, gzoffset(file->gz), POSIX_FADV_DONTNEED);
	return 0;
}

static int read_head(struct log_file *file, struct error *err)
{
	file->start = file->end = file->line_number = 0;
	return refill(file, err);
}

int log_file_open(struct log_file *file, const char *path, struct error *err)
{
	bool piped = text_equal(path, "-");

	*file = (struct log_file){ .name = xstrdup(piped ? "stdin" : path),
		                   .buffer = xcalloc(BUFFER_BYTES + 1, 1),
		                   .fd = piped ? dup(STDIN_FILENO)
		                               : open(path, O_RDONLY | O_CLOEXEC) };
	if (file->fd < 0) {
		(void)fail_errno(err, "cannot read %s", path);
		return as_input_error(err);
	}
	file->gz = must(gzdopen(file->fd, "rb"));
	gzbuffer(file->gz, BUFFER_BYTES / 4);
	return read_head(file, err);
}

int log_file_rewind(struct log_file *file, struct error *err)
{
	/* A file that fits the buffer is still there. */
	if (file->at_end && (size_t)gztell(file->gz) < BUFFER_BYTES) {
		file->start = file->line_number = 0;
		return 0;
	}
	if (gzrewind(file->gz) < 0)
		return fail_input(err, "cannot go back to the start of %s", file->name);
	return read_head(file, err);
}

int log_file_line(struct log_file *file, const char **line, struct error *err)
{
	const char *end = memchr(file->buffer + file->start, '\n', file->end - file->start);

	if (!end && !file->at_end) {
		TRY(refill(file, err));
		end = memchr(file->buffer, '\n', file->end);
	}
	if (!end && file->start == file->end)
		return 0;
	file->line_number++;
	if (!end) {
		(void)fail_input(err, "the line is longer than %" PRIu64 " KiB",
		                 BUFFER_BYTES / KIB);
		(void)with_remedy(err, "end each line with a line feed");
		return log_file_blame(file, err);
	}
	*line = file->buffer + file->start;
	if (**line == BYTE_ORDER_MARK[0])
		*line = text_after(*line, BYTE_ORDER_MARK) ?: *line;
	file->start = (size_t)(end + 1 - file->buffer);
	return 1;
}

void log_file_close(struct log_file *file)
{
	if (file->gz)
		gzclose(file->gz);
	free(file->name);
	free(file->buffer);
	*file = (struct log_file){ 0 };
}
