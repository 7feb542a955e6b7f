#include "workloads/streams/log/log_file.h"

#include <inttypes.h>

#include "base/text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Formats that logs also come in, each with a Python program that converts the file `sys.argv[1]`.
 */
static const struct foreign_format {
	const char *magic;
	size_t offset;
	const char *extension; /* NULL for any */
	const char *name, *program;
} foreign_formats[] = {
	{ "PAR1", 0, NULL, "a Parquet file",
	  "import sys, pandas; pandas.read_parquet(sys.argv[1]).to_csv(sys.argv[1] + \".csv\", "
	  "index=False)" },
	{ "PK\3\4", 0, ".pt", "a PyTorch file",
	  "import sys, numpy, torch; t = torch.load(sys.argv[1]); "
	  "numpy.save(sys.argv[1] + \".npy\", t if torch.is_tensor(t) else t[0])" },
	{ "PK\3\4", 0, ".xls", "an Excel workbook",
	  "import sys, pandas; pandas.read_excel(sys.argv[1]).to_csv(sys.argv[1] + \".csv\", "
	  "index=False)" },
	{ "PK\3\4", 0, NULL, "a zip archive",
	  "import sys, zipfile; zipfile.ZipFile(sys.argv[1]).extractall()" },
	{ "ustar", 257, NULL, "a tar archive",
	  "import sys, tarfile; tarfile.open(sys.argv[1]).extractall()" },
};

static int refuse_foreign_format(const struct log_file *file, struct error *err)
{
	const char *name = file->bytes.name;

	for_each(format, foreign_formats, ARRAY_SIZE(foreign_formats)) {
		auto_free char *quoted = NULL;

		if (!text_after(file->buffer + format->offset, format->magic) ||
		    !memchr(file->buffer, '\0', file->end) ||
		    (format->extension && !strstr(text_last_part(name), format->extension)))
			continue;
		quoted = text_shell_quote(name);
		(void)fail_input(err, "%s is %s, and a log must be CSV, TSV or .npy", name,
		                 format->name);
		return with_remedy(err, "%sconvert it with: python3 -c '%s' %s",
		                   log_bytes_are_compressed(&file->bytes) && !format->offset
		                           ? "decompress it, and then "
		                           : "",
		                   format->program, quoted);
	}
	return 0;
}

bool log_file_is_json(const struct log_file *file)
{
	const char *head =
		file->buffer ? text_after(file->buffer, "\xef\xbb\xbf") ?: file->buffer : "";

	head += strspn(head, "[ \t\r\n");
	return *head == '{' && head[1 + strspn(head + 1, " \t\r\n")] == '"';
}

int log_file_blame(const struct log_file *file, struct error *err)
{
	auto_free char *place = xasprintf("%s:%" PRIu64, file->bytes.name, file->line_number);

	return with_place(err, place);
}

static int refill(struct log_file *file, struct error *err)
{
	size_t kept = file->end - file->start, room = LOG_LINE_BYTES_MAX - kept;
	char *fresh = file->buffer + kept;
	ssize_t got;

	memmove(file->buffer, file->buffer + file->start, kept);
	got = file->is_array ? npy_read_lines(&file->array, &file->bytes, fresh, room, err)
	                     : log_bytes_read(&file->bytes, fresh, room, err);
	if (got < 0)
		return (int)got;
	file->start = 0;
	file->end = kept + (size_t)got;
	/* Lines that end with a carriage return alone, as some spreadsheets save them. */
	if (!file->refills++)
		file->has_bare_returns = !memchr(file->buffer, '\n', file->end);
	for_each(byte, file->buffer, file->has_bare_returns ? file->end : 0)
		if (*byte == '\r')
			*byte = '\n';
	file->at_end =
		file->is_array ? file->array.next_row == file->array.rows : (size_t)got < room;
	if (file->at_end && file->end && file->buffer[file->end - 1] != '\n')
		file->buffer[file->end++] = '\n';
	file->buffer[file->end] = '\0';
	return 0;
}

static int read_head(struct log_file *file, struct error *err)
{
	ssize_t got = log_bytes_read(&file->bytes, file->buffer, NPY_MAGIC_BYTES, err);

	if (got < 0)
		return (int)got;
	file->is_array =
		got == NPY_MAGIC_BYTES && !memcmp(file->buffer, NPY_MAGIC, NPY_MAGIC_BYTES);
	file->start = file->line_number = file->refills = 0;
	file->end = file->is_array ? 0 : (size_t)got;
	if (file->is_array)
		TRY(npy_start(&file->array, &file->bytes, err));
	return refill(file, err);
}

int log_file_open(struct log_file *file, const char *path, struct error *err)
{
	*file = (struct log_file){ .buffer = xcalloc(LOG_LINE_BYTES_MAX + 1, 1) };
	TRY(log_bytes_open(&file->bytes, path, err));
	TRY(read_head(file, err));
	return refuse_foreign_format(file, err);
}

int log_file_rewind(struct log_file *file, struct error *err)
{
	/* A file that fits the buffer is still there. */
	if (file->at_end && file->refills == 1) {
		file->start = file->line_number = 0;
		return 0;
	}
	TRY(log_bytes_rewind(&file->bytes, err));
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
		                 LOG_LINE_BYTES_MAX / KIB);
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
	log_bytes_close(&file->bytes);
	free(file->buffer);
	*file = (struct log_file){ 0 };
}
