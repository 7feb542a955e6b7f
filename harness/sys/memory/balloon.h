/*
 * A balloon holds a node to a size by locking the rest of its memory. It is a process of its own,
 * so that it inflates beside the others and its memory comes back however the run ends.
 */
#pragma once

#include <sys/types.h>

#include "base/error.h"

struct balloon {
	int node;
	pid_t pid;
	int channel;
	bool moving;
	char *region; /* in its address space */
	uint64_t held_bytes;
};

/* Starts it empty. It never holds more than `node_bytes`, and inflates with up to `threads`. */
int balloon_start(struct balloon *balloon, int node, uint64_t node_bytes, size_t threads,
                  struct error *err);

/* Asks it to grow or shrink until the node has this much available, and returns at once. */
int balloon_request(struct balloon *balloon, uint64_t available_bytes, struct error *err);
/* Whether it has come as near as it can, or died. Then balloon_receive() says which. */
bool balloon_ready(const struct balloon *balloon, uint64_t wait_ns);
int balloon_receive(struct balloon *balloon, struct error *err);

int balloon_check_alive(const struct balloon *balloon, struct error *err);
/* Fails if a sample of its pages shows that some have left its node. */
int balloon_check_placed(const struct balloon *balloon, struct error *err);
void balloon_stop(struct balloon *balloon);
