/* Which kernel addresses are in a TLB flush, and which in an interrupt. */
#pragma once

#include "base/error.h"

enum frame_kind {
	FRAME_FLUSH = 1,
	FRAME_INTERRUPT = 2,
};

struct symbol_range {
	uint64_t start, end;
	enum frame_kind kind;
};

struct tlb_symbols {
	struct symbol_range *ranges; /* rising */
	size_t count;
};

/* Reads the text of /proc/kallsyms. Call tlb_symbols_free() even after a failure. */
int tlb_symbols_load(struct tlb_symbols *symbols, FILE *kallsyms, struct error *err);
/* Fails if it hides its addresses. */
int tlb_symbols_probe(FILE *kallsyms, struct error *err);
void tlb_symbols_free(struct tlb_symbols *symbols);

/* The kinds of all frames of a perf call chain, ored together. */
unsigned int tlb_symbols_classify(const struct tlb_symbols *symbols, const uint64_t *chain,
                                  size_t depth);
