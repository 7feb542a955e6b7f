/* A command's own part of its spec. The command itself is in the common part. */
#pragma once

#include "base/schema.h"

struct command_spec {
	struct words environment; /* NAME=VALUE */
	char *given_folder;       /* as the profile has it, or NULL */
	char *folder;
	char *user; /* or NULL */
	uint64_t timeout_ns;
};

extern const struct schema command_spec_schema;
