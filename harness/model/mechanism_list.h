/*
 * Every mechanism, in the order in which they are listed, asked and ticked. CONTROL(x) stands for
 * `x_mechanism`, and STORE(x) for that and the worker's `x_store`. It is a macro because the two
 * programs each make a table of it, and the supervisor must not link the worker's half.
 */
#pragma once

#define MECHANISM_LIST(CONTROL, STORE)                                                             \
	CONTROL(tmo)                                                                               \
	CONTROL(throttle)                                                                          \
	CONTROL(damon)                                                                             \
	STORE(hints)                                                                               \
	STORE(segment)                                                                             \
	STORE(managed)                                                                             \
	CONTROL(interleave)                                                                        \
	CONTROL(kv_tiers)
