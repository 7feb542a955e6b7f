/* libFuzzer's way in. The program's own name chooses the target. */
#include <errno.h>

#include "base/text.h"
#include "ci/fuzz/targets.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct {
	const char *name;
	bool (*run)(const char *folder, const char *text);
} targets[] = { { "profile", fuzz_profile }, { "kernel", fuzz_kernel }, { "record", fuzz_record } };

static char *folder;

static void remove_folder(void)
{
	rmdir(folder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	auto_free char *text = must(strndup((const char *)data, size));

	if (!folder) {
		folder = must(mkdtemp(
			xasprintf("%s/tierbench-fuzz-XXXXXX", getenv("TMPDIR") ?: "/dev/shm")));
		atexit(remove_folder);
	}
	if (text_equal(program_invocation_short_name, "log"))
		fuzz_log_bytes(folder, (const char *)data, size);
	for (size_t i = 0; i < ARRAY_SIZE(targets); i++)
		if (text_equal(targets[i].name, program_invocation_short_name))
			targets[i].run(folder, text);
	return 0;
}
