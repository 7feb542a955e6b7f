/* libFuzzer's way in. The program's own name chooses the target. */
#include <errno.h>

#include "base/text.h"
#include "ci/fuzz/targets.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char *folder;

static void remove_folder(void)
{
	rmdir(folder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *name = program_invocation_short_name;
	auto_free char *text = must(strndup((const char *)data, size));

	if (!folder) {
		folder = must(mkdtemp(
			xasprintf("%s/tierbench-fuzz-XXXXXX", getenv("TMPDIR") ?: "/dev/shm")));
		atexit(remove_folder);
	}
	(text_equal(name, "profile")  ? fuzz_profile
	 : text_equal(name, "kernel") ? fuzz_kernel
	                              : fuzz_record)(folder, text);
	return 0;
}
