#include "workloads/streams/requests/request_trace.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/random.h"
#include "workloads/streams/log/log_cell.h"
#include "workloads/streams/log/log_file.h"

#define EXAMPLE                                                                                    \
	"each line needs an object such as {\"timestamp\": 0, \"input_length\": 700, "             \
	"\"hash_ids\": [1, 2]}"
#define NS_A_MS 1e6

#define SCHEMA_OWNER struct request_survey
const struct schema request_survey_schema =
	SCHEMA(FIELD(requests), FIELD(blocks), FIELD(most_blocks), FIELD(span_ns), FIELD(hash));
#undef SCHEMA_OWNER

static int take_ids(struct request *request, const json_t *ids, struct error *err)
{
	const json_t *id;
	size_t i;

	if (!json_is_array(ids))
		return fail_input(err, "the line has no list of hash_ids (JSON is read only as "
		                       "requests to a KV cache; lookups in tables need CSV)");
	if (json_array_size(ids) > REQUEST_BLOCKS_MAX)
		return fail_input(err, "a request may have at most %d blocks", REQUEST_BLOCKS_MAX);
	request->count = 0;
	json_array_foreach(ids, i, id) {
		const char *text = json_string_value(id);
		double real = json_number_value(id);

		if (text)
			*APPEND(request->ids, request->count) =
				cell_hash((struct span){ text, text + json_string_length(id) });
		else if (json_is_integer(id) ||
		         (json_is_real(id) && real == floor(real) && fabs(real) < 0x1p53))
			*APPEND(request->ids, request->count) =
				(uint64_t)(json_is_integer(id) ? json_integer_value(id)
			                                       : (json_int_t)real);
		else
			return fail_input(
				err, "item %zu of hash_ids is neither a whole number nor a string",
				i + 1);
	}
	return 0;
}

/* NAN if it is absent or null. */
static int take_number(const json_t *line, const char *key, double *value, struct error *err)
{
	const json_t *member = json_object_get(line, key);

	*value = json_is_number(member) ? json_number_value(member) : NAN;
	if (!member || json_is_null(member) || (*value >= 0 && *value < 0x1p52))
		return 0;
	return fail_input(err, "%s is not a number of 0 or more", key);
}

static int parse_line(struct request_reader *reader, const char *line, struct error *err)
{
	json_error_t problem;
	auto_json json_t *json = json_loadb(line, strcspn(line, "\n"), 0, &problem);
	double tokens, earlier_ms = reader->time_ms;

	if (!json)
		return fail_input(err, "the line is not JSON: %s", problem.text);
	TRY(take_ids(&reader->request, json_object_get(json, "hash_ids"), err));
	TRY(take_number(json, "input_length", &tokens, err));
	TRY(take_number(json, "timestamp", &reader->time_ms, err));
	reader->tokens = (uint64_t)fmax(tokens, 0);
	/* Several servers' logs that were merged may be a little out of order. */
	reader->time_ms = fmax(reader->time_ms, earlier_ms);
	return 0;
}

int request_reader_next(struct request_reader *reader, struct error *err)
{
	const char *line;
	int found;

	if (!reader->file->line_number)
		reader->time_ms = NAN;
	while ((found = log_file_line(reader->file, &line, err)) > 0 &&
	       line[strspn(line, " \t\r")] == '\n')
		;
	if (found <= 0 || parse_line(reader, line, err) == 0)
		return found;
	(void)with_remedy(err, EXAMPLE);
	return log_file_blame(reader->file, err);
}

void request_reader_free(struct request_reader *reader)
{
	free(reader->request.ids);
}

void request_trace_print(FILE *out, const struct stream *stream, uint64_t block_tokens)
{
	fprintf(out, "{\"timestamp\": %.3f, \"input_length\": %" PRIu64 ", \"hash_ids\": [",
	        (double)stream->step_time_ns / NS_A_MS,
	        stream->step_tokens ?: stream->step_lookups * block_tokens);
	for (size_t i = 0; i < stream->step_lookups; i++)
		fprintf(out, "%s%" PRId64, i ? ", " : "", (int64_t)request_ids(stream)[i]);
	fputs("]}\n", out);
}

struct trace_stream {
	struct request_reader reader; /* it starts with the request */
	struct log_file file;
	double first_ms;
	uint64_t pass_start_ns, pass_requests, reported_bytes;
};

static int open_trace(struct stream *stream, struct error *err)
{
	struct trace_stream *self = stream->state;

	self->reader.file = &self->file;
	self->first_ms = NAN;
	TRY(log_file_open(&self->file, stream->spec, err));
	self->file.bytes.uncached = stream->is_uncached;
	return 0;
}

/* The next pass follows after the mean time between two requests. */
static int start_again(struct stream *stream, struct error *err)
{
	struct trace_stream *self = stream->state;
	int found;

	self->pass_start_ns = stream->step_time_ns + (stream->step_time_ns - self->pass_start_ns) /
	                                                     MAX(self->pass_requests - 1, 1);
	self->pass_requests = 0;
	stream->restarts++;
	TRY(log_file_rewind(&self->file, err));
	found = request_reader_next(&self->reader, err);
	return found ?: fail_input(err, "%s has no requests", self->file.bytes.name);
}

static int advance(struct stream *stream, struct error *err)
{
	struct trace_stream *self = stream->state;
	struct request *request = &self->reader.request;

	TRY(request_reader_next(&self->reader, err) ?: start_again(stream, err));
	if (request->count > stream->shape->largest_bag)
		return fail_input(err, "%s has changed since the run was planned",
		                  self->file.bytes.name);
	for_each(id, request->ids, stream->restarts ? request->count : 0)
		*id = random_at(random_mix(*id), stream->restarts);
	self->pass_requests++;
	self->first_ms = isnan(self->first_ms) ? self->reader.time_ms : self->first_ms;
	stream->step_lookups = request->count;
	stream->step_tokens = self->reader.tokens;
	stream->step_time_ns =
		self->pass_start_ns +
		(uint64_t)fmin(fmax((self->reader.time_ms - self->first_ms) * NS_A_MS, 0), 0x1p60);
	stream->step_input_bytes = self->file.bytes.read_bytes - self->reported_bytes;
	self->reported_bytes = self->file.bytes.read_bytes;
	return 0;
}

static void close_trace(struct stream *stream)
{
	struct trace_stream *self = stream->state;

	log_file_close(&self->file);
	request_reader_free(&self->reader);
}

const struct stream_type request_trace_stream = { sizeof(struct trace_stream), open_trace, advance,
	                                          request_read, close_trace };

int request_trace_survey(const char *path, struct request_survey *survey, struct error *err)
{
	struct stream_shape shape = { .largest_bag = REQUEST_BLOCKS_MAX };
	CLEANUP(stream_close) struct stream stream = { &request_trace_stream, &shape, path };
	struct stat info;
	uint64_t hash = 0;

	*survey = (struct request_survey){ 0 };
	if (text_equal(path, "-") || (stat(path, &info) == 0 && !S_ISREG(info.st_mode)))
		return fail_input(err, "%s is not a file that can be read again for each trial",
		                  path);
	TRY(stream_open(&stream, err));
	for (;; survey->requests++) {
		TRY(stream_seek(&stream, survey->requests, err));
		if (stream.restarts)
			break;
		survey->blocks += stream.step_lookups;
		survey->most_blocks = MAX(survey->most_blocks, stream.step_lookups);
		survey->span_ns = stream.step_time_ns;
		hash = random_at(hash, stream.step_tokens);
		for_each(id, request_ids(&stream), stream.step_lookups)
			hash = random_at(hash, *id);
	}
	survey->hash = xasprintf("%016" PRIx64, hash);
	return survey->blocks ? 0 : fail_input(err, "no request in %s has a block", path);
}
