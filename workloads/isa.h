/* The instruction sets that inner loops are built for. */
#pragma once

#include "base/schema.h"

/* Narrowest first. The portable loops use the 128-bit vectors that every x86-64 and arm64 has. */
enum isa {
	ISA_AUTO,
	ISA_PORTABLE,
	ISA_AVX2,
	ISA_AVX512,
};

/* A row of an option table. */
#define ISA_OPTION(offset)                                                                         \
	{                                                                                          \
		"isa", OPTION_CHOICE, offset, "auto",                                              \
			.choices = "auto, portable, avx2, avx512",                                 \
			.help = "The vector instruction set to use. auto picks the widest that "   \
				"the CPU has"                                                      \
	}

extern const struct schema isa_schema;

const char *isa_name(enum isa isa);
/* Turns ISA_AUTO into the widest that this CPU runs. Any other must be one that it runs. */
int isa_choose(enum isa *isa, struct error *err);
