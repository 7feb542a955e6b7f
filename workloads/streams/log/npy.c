#include "workloads/streams/log/npy.h"

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>

#include "base/text.h"

#define HEADER_BYTES_MAX 4096
#define COLUMNS_MAX 4096
/* The longest is a double such as -1.2345678901234567e+100, and then its comma. */
#define VALUE_TEXT_MAX 25

static int fail_cut_short(const struct log_bytes *bytes, struct error *err)
{
	return fail_input(err, "%s is cut short: it ends before its array does", bytes->name);
}

static int read_all(struct log_bytes *bytes, void *into, size_t count, struct error *err)
{
	ssize_t got = log_bytes_read(bytes, into, count, err);

	return got < 0 ? (int)got : (size_t)got < count ? fail_cut_short(bytes, err) : 0;
}

/* The header is a Python dict: {'descr': '<i8', 'fortran_order': False, 'shape': (3, 2), } */
static const char *value_of(const char *header, const char *key)
{
	const char *at = strstr(header, key);

	return at ? at + strlen(key) + strspn(at + strlen(key), "': ") : "";
}

static bool read_type(struct npy *npy, const char *type)
{
	if (strlen(type) < 4 || !strchr("<>|", type[0]) || !strchr("iuf", type[1]) ||
	    !strchr(type[1] == 'f' ? "48" : "1248", type[2]) || type[3] != '\'')
		return false;
	npy->is_big_endian = type[0] == '>';
	npy->kind = type[1];
	npy->width = (size_t)(type[2] - '0');
	return true;
}

static bool read_shape(struct npy *npy, const char *shape)
{
	char *end;

	if (*shape != '(')
		return false;
	npy->rows = strtoull(shape + 1, &end, 10);
	if (*end != ',')
		return false;
	npy->columns = end[1] == ')' ? 1 : strtoull(end + 1, &end, 10);
	return end[*end == ','] == ')' && npy->columns && npy->columns <= COLUMNS_MAX &&
	       npy->rows >> 48 == 0;
}

static int parse_header(struct npy *npy, const char *header, const struct log_bytes *bytes,
                        struct error *err)
{
	if (!read_type(npy, value_of(header, "descr"))) {
		(void)fail_input(err, "the array in %s does not hold plain numbers", bytes->name);
		return with_remedy(err, "save it as integers, or as CSV if its ids are text");
	}
	if (!read_shape(npy, value_of(header, "shape"))) {
		(void)fail_input(
			err, "the array in %s is neither a list nor a table of at most %d columns",
			bytes->name, COLUMNS_MAX);
		return with_remedy(err, "reshape it to one row for each sample");
	}
	npy->is_by_column =
		npy->columns > 1 && text_after(value_of(header, "fortran_order"), "True");
	if (npy->is_by_column &&
	    (log_bytes_are_compressed(bytes) || lseek(bytes->fd, 0, SEEK_CUR) < 0)) {
		(void)fail_input(err,
		                 "the array in %s is stored column by column, so it cannot be read "
		                 "as a stream",
		                 bytes->name);
		return with_remedy(err, "give it as a plain, uncompressed file");
	}
	return 0;
}

int npy_start(struct npy *npy, struct log_bytes *bytes, struct error *err)
{
	char header[HEADER_BYTES_MAX + 1] = { 0 };
	uint8_t version[2];
	uint32_t length = 0;
	size_t length_bytes;

	TRY(read_all(bytes, version, sizeof(version), err));
	length_bytes = version[0] == 1 ? 2 : 4;
	TRY(read_all(bytes, &length, length_bytes, err));
	length = le32toh(length);
	/* Only an array of records has a longer header, and its start is enough to show that. */
	TRY(read_all(bytes, header, MIN(length, HEADER_BYTES_MAX), err));
	*npy = (struct npy){ .data_offset =
		                     NPY_MAGIC_BYTES + sizeof(version) + length_bytes + length };
	if (length > HEADER_BYTES_MAX)
		*header = '\0';
	return parse_header(npy, header, bytes, err);
}

static char *write_whole(char *into, bool is_negative, uint64_t size)
{
	char digits[20];
	size_t start = sizeof(digits);

	do
		digits[--start] = (char)('0' + size % 10);
	while (size /= 10);
	if (is_negative)
		*into++ = '-';
	return mempcpy(into, digits + start, sizeof(digits) - start);
}

/* One that is too large for its type to keep every id apart is written so that it is refused. */
static char *write_float(char *into, double value, double exact_below)
{
	if (value == floor(value) && fabs(value) < exact_below)
		return write_whole(into, value < 0, (uint64_t)fabs(value));
	if (isnan(value))
		return stpcpy(into, "NaN");
	return into + sprintf(into, fabs(value) < exact_below ? "%.17g" : "%.5e", value);
}

static char *write_value(const struct npy *npy, const uint8_t *value, char *into)
{
	union {
		uint64_t bits;
		double real;
	} wide = { 0 };
	union {
		uint32_t bits;
		float real;
	} narrow;
	uint64_t sign = UINT64_C(1) << (8 * npy->width - 1) % 64;

	for (size_t i = 0; i < npy->width; i++)
		wide.bits = wide.bits << 8 | value[npy->is_big_endian ? i : npy->width - 1 - i];
	narrow.bits = (uint32_t)wide.bits;
	if (npy->kind == 'f')
		return npy->width == 4 ? write_float(into, narrow.real, 0x1p24)
		                       : write_float(into, wide.real, 0x1p53);
	if (npy->kind == 'i' && (wide.bits & sign))
		return write_whole(into, true, 2 * sign - wide.bits);
	return write_whole(into, false, wide.bits);
}

static int read_by_column(const struct npy *npy, struct log_bytes *bytes, uint8_t *values,
                          size_t rows, struct error *err)
{
	size_t run = rows * npy->width;

	for (size_t column = 0; column < npy->columns; column++) {
		off_t at = (off_t)(npy->data_offset +
		                   (column * npy->rows + npy->next_row) * npy->width);
		ssize_t got = pread(bytes->fd, values + column * run, run, at);

		if (got < 0)
			return fail_errno(err, "cannot read %s", bytes->name);
		if ((size_t)got < run)
			return fail_cut_short(bytes, err);
		bytes->read_bytes += run;
	}
	if (bytes->uncached)
		posix_fadvise(bytes->fd, 0, 0, POSIX_FADV_DONTNEED);
	return 0;
}

ssize_t npy_read_lines(struct npy *npy, struct log_bytes *bytes, char *into, size_t room,
                       struct error *err)
{
	size_t rows = MIN(room / (npy->columns * VALUE_TEXT_MAX), npy->rows - npy->next_row);
	auto_free uint8_t *values = xcalloc(rows * npy->columns + 1, npy->width);
	char *end = into;

	TRY(npy->is_by_column ? read_by_column(npy, bytes, values, rows, err)
	                      : read_all(bytes, values, rows * npy->columns * npy->width, err));
	for (size_t row = 0; row < rows; row++) {
		for (size_t column = 0; column < npy->columns; column++) {
			size_t at = npy->is_by_column ? column * rows + row
			                              : row * npy->columns + column;

			end = write_value(npy, values + at * npy->width, end);
			*end++ = column + 1 < npy->columns ? ',' : '\n';
		}
	}
	npy->next_row += rows;
	/* Reading on to the end lets the decompressor check its sums. */
	if (npy->next_row == npy->rows && !npy->is_by_column) {
		ssize_t more = log_bytes_read(bytes, values, 1, err);

		if (more)
			return more < 0 ? more
			                : fail_input(err, "%s has more data after its first array",
			                             bytes->name);
	}
	return end - into;
}
