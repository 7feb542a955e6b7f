/*
 * Every store, lowest first: those that a job turns on are stacked in this order. Both programs
 * expand the list. The worker takes NAME_store from each line, and the supervisor takes
 * NAME_mechanism, which gives the store its policy keys and metrics, from each STORE line.
 */
#pragma once

/* clang-format off */
#define STORES(STORE, STORE_WITHOUT_KEYS) \
	STORE(managed) \
	STORE_WITHOUT_KEYS(paged) \
	STORE(segment) \
	STORE_WITHOUT_KEYS(accelerator) \
	STORE(hints)
/* clang-format on */
