#include "workloads/input/input_keys.h"

#include <sys/stat.h>

#include "base/units.h"

#define FILE_BATCHES 16
#define FILE_BYTES_MAX GIB

static int resolve_own_file(const char *path, uint64_t payload_bytes, json_t *spec,
                            struct error *err)
{
	auto_free char *full = realpath(path, NULL);
	struct stat info;

	if (!full || stat(full, &info) < 0) {
		(void)fail_errno(err, "cannot read %s", path);
		return as_input_error(err);
	}
	if (!S_ISREG(info.st_mode) || (uint64_t)info.st_size < payload_bytes) {
		(void)fail_input(err, "%s is not a file of at least one payload (%s)", path,
		                 units_bytes((double)payload_bytes).text);
		return with_remedy(err, "name a larger one, or lower workload.payload");
	}
	doc_set_count(doc_get(spec, "input"), "file_batches",
	              (uint64_t)info.st_size / payload_bytes);
	doc_set_text(doc_object(spec, "paths"), "input", "%s", full);
	doc_set_text(doc_object(spec, "announce"), "input", "reads %s", full);
	return 0;
}

static int resolve_file(const struct input_options *given, const struct settings *settings,
                        uint64_t payload_bytes, json_t *spec, struct error *err)
{
	json_t *input = doc_get(spec, "input");
	uint64_t batches =
		MAX(1, given->file_bytes ? given->file_bytes / payload_bytes
	                                 : MIN(FILE_BATCHES, FILE_BYTES_MAX / payload_bytes));

	doc_set_count(input, "block_bytes", roundup(given->block_bytes, page_size()));
	doc_set_count(input, "queue", given->queue);
	if (given->path)
		return resolve_own_file(given->path, payload_bytes, spec, err) < 0
		               ? settings_blame(settings, "input_path", err)
		               : 0;
	doc_set_count(input, "file_batches", batches);
	doc_set_count(spec, "file_bytes", batches * payload_bytes);
	return 0;
}

/* An IPv6 address may be in brackets. */
static int resolve_address(const char *address, json_t *spec, struct error *err)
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
	doc_set_text(doc_object(spec, "paths"), "input_host", "%.*s",
	             (int)(colon - address) - 2 * brackets, address + brackets);
	doc_set_text(doc_object(spec, "paths"), "input_port", "%lu", port);
	doc_set_text(doc_object(spec, "announce"), "input",
	             "connects to %s, and reads what it sends", address);
	return 0;
}

int input_resolve(const struct input_options *given, const struct settings *settings, json_t *spec,
                  struct error *err)
{
	static const char *const keys[] = { "depth", "pinned", "input_to", "input_from",
		                            "input_address" };
	static const char *const file_keys[] = { "input_path", "input_size", "input_block",
		                                 "input_queue" };
	uint64_t payload_bytes = roundup(given->payload_bytes, page_size());
	json_t *input;

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		TRY(workload_check_effect(settings, keys[i], payload_bytes, "payload", err));
	for (size_t i = 0; i < ARRAY_SIZE(file_keys); i++)
		TRY(workload_check_effect(settings, file_keys[i], payload_bytes && !given->from_tcp,
		                          payload_bytes ? "input_from" : "payload", err));
	if (!payload_bytes)
		return 0;
	TRY(workload_check_effect(settings, "input_address", given->from_tcp, "input_from", err));

	input = doc_object(spec, "input");
	doc_set_text(input, "from", "%s", given->from_tcp ? "tcp" : "file");
	doc_set_text(input, "to", "%s", given->to_slow ? "slow" : "fast");
	doc_set_count(input, "payload_bytes", payload_bytes);
	doc_set_count(input, "depth", given->depth);
	doc_set_flag(input, "pinned", given->pinned);
	doc_set_count(spec, "buffer_bytes", payload_bytes * given->depth);
	doc_set_flag(spec, "needs_slow_tier", given->to_slow);
	if (!given->from_tcp)
		return resolve_file(given, settings, payload_bytes, spec, err);
	return given->address && resolve_address(given->address, spec, err) < 0
	               ? settings_blame(settings, "input_address", err)
	               : 0;
}
