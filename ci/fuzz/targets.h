/*
 * Each target feeds one text to a parser and to all that uses its result, and aborts if that breaks
 * a rule. libFuzzer drives them in `make fuzz`, and seeded mutations do in the unit tests.
 */
#pragma once

#include "base/error.h"

/* `folder` is scratch, and is left empty. Each returns whether the text was accepted. */
bool fuzz_profile(const char *folder, const char *text);
bool fuzz_log(const char *folder, const char *text);
/* The same for a log that may be compressed, or an array. */
bool fuzz_log_bytes(const char *folder, const char *bytes, size_t size);
/* These two take several files, each after a line "==> path". */
bool fuzz_kernel(const char *folder, const char *text);
bool fuzz_record(const char *folder, const char *text);
