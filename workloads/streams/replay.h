/* Streams that are read from a trace or a click log, which starts again when it ends. */
#pragma once

#include "workloads/streams/log/log_shape.h"

struct replay_spec {
	char *path;
	struct log_identity *identity;
};

/* Its spec is a replay_spec. */
extern const struct stream_type replayed_stream;
