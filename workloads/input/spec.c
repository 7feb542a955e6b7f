#include "workloads/input/spec.h"

#include <sys/stat.h>

#include "base/units.h"

#define FILE_BATCHES 16
#define FILE_BYTES_MAX GIB

static const char *const origins[] = { "file", "tcp" };
static const char *const tiers[] = { "fast", "slow" };
static const struct schema origin_schema = SCHEMA_ENUM(origins);
static const struct schema input_tier_schema = SCHEMA_ENUM(tiers);

#define SCHEMA_OWNER struct input_spec
const struct schema input_spec_schema = SCHEMA(
	FIELD_OF("input.from", from, origin_schema), FIELD_OF("input.to", to, input_tier_schema),
	FIELD_AS("input.payload_bytes", payload_bytes), FIELD_AS("input.depth", depth),
	FIELD_AS("input.pinned", pinned), FIELD(needs_slow_tier),
	FIELD_AS("input.block_bytes", block_bytes, .optional = true),
	FIELD_AS("input.queue", queue, .optional = true),
	FIELD_AS("input.file_batches", file_batches, .optional = true),
	FIELD_AS("paths.input", path, .optional = true),
	FIELD_AS("paths.input_host", host, .optional = true),
	FIELD_AS("paths.input_port", port, .optional = true));
#undef SCHEMA_OWNER

void input_spec_free(struct input_spec *input)
{
	schema_free(&input_spec_schema, input);
}

static int resolve_own_file(const char *path, struct input_spec *input, struct error *err)
{
	struct stat info;

	input->path = realpath(path, NULL);
	if (!input->path || stat(input->path, &info) < 0) {
		(void)fail_errno(err, "cannot read %s", path);
		return as_input_error(err);
	}
	if (!S_ISREG(info.st_mode) || (uint64_t)info.st_size < input->payload_bytes) {
		(void)fail_input(err, "%s is not a file of at least one payload (%s)", path,
		                 units_bytes((double)input->payload_bytes).text);
		return with_remedy(err, "name a larger file, or lower workload.payload");
	}
	input->file_batches = (uint64_t)info.st_size / input->payload_bytes;
	return 0;
}

static int resolve_file(const struct input_options *given, const struct settings *settings,
                        struct input_spec *input, struct workload_spec *spec, struct error *err)
{
	uint64_t usual_bytes = MIN(FILE_BATCHES * input->payload_bytes, FILE_BYTES_MAX);

	input->block_bytes = roundup(given->block_bytes, page_size());
	input->queue = given->queue;
	if (!given->path) {
		input->file_batches =
			MAX((given->file_bytes ?: usual_bytes) / input->payload_bytes, 1);
		spec->file_bytes = input->file_batches * input->payload_bytes;
		return 0;
	}
	if (resolve_own_file(given->path, input, err) < 0)
		return settings_blame(settings, "input_path", err);
	workload_spec_announce(spec, "input", "reads %s", input->path);
	return 0;
}

/* An IPv6 address may be in brackets. */
static int resolve_address(const char *address, struct input_spec *input, struct error *err)
{
	const char *colon = strrchr(address, ':');
	int brackets = *address == '[' && colon && colon[-1] == ']';
	unsigned long port = colon && !colon[1 + strspn(colon + 1, "0123456789")]
	                             ? strtoul(colon + 1, NULL, 10)
	                             : 0;

	if (!port || port > UINT16_MAX || colon - address <= 2 * brackets) {
		(void)fail_input(err, "input_address: cannot read '%.60s'", address);
		return with_remedy(err, "write HOST:PORT, as in 127.0.0.1:9000");
	}
	input->host = xasprintf("%.*s", (int)(colon - address) - 2 * brackets, address + brackets);
	input->port = xasprintf("%lu", port);
	return 0;
}

int input_resolve(const struct input_options *given, const struct settings *settings,
                  struct workload_spec *spec, struct error *err)
{
	static const char *const keys[] = { "depth", "pinned", "input_to", "input_from",
		                            "input_address" };
	static const char *const file_keys[] = { "input_path", "input_size", "input_block",
		                                 "input_queue" };
	uint64_t payload_bytes = roundup(given->payload_bytes, page_size());
	CLEANUP(input_spec_free)
	struct input_spec input = {
		.from = (enum input_origin)given->from_tcp,
		.to = (enum input_tier)given->to_slow,
		.payload_bytes = payload_bytes,
		.depth = given->depth,
		.pinned = given->pinned,
		.needs_slow_tier = given->to_slow,
	};

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		TRY(workload_check_effect(settings, keys[i], payload_bytes, "payload", err));
	for (size_t i = 0; i < ARRAY_SIZE(file_keys); i++)
		TRY(workload_check_effect(settings, file_keys[i], payload_bytes && !given->from_tcp,
		                          payload_bytes ? "input_from" : "payload", err));
	if (!payload_bytes)
		return 0;
	TRY(workload_check_effect(settings, "input_address", given->from_tcp, "input_from", err));

	if (!given->from_tcp) {
		TRY(resolve_file(given, settings, &input, spec, err));
	} else if (given->address) {
		if (resolve_address(given->address, &input, err) < 0)
			return settings_blame(settings, "input_address", err);
		workload_spec_announce(spec, "input", "connects to %s, and reads what it sends",
		                       given->address);
	}
	spec->buffer_bytes = payload_bytes * given->depth;
	workload_spec_add(spec, &input_spec_schema, &input);
	return 0;
}
