#include "workloads/isa.h"

static const char *const names[] = { "auto", "portable", "avx2", "avx512" };

const struct schema isa_schema = SCHEMA_ENUM(names);

const char *isa_name(enum isa isa)
{
	return names[isa];
}

static enum isa widest(void)
{
#ifdef __x86_64__
	if (__builtin_cpu_supports("avx512f"))
		return ISA_AVX512;
	if (__builtin_cpu_supports("avx2"))
		return ISA_AVX2;
#endif
	return ISA_PORTABLE;
}

int isa_choose(enum isa *isa, struct error *err)
{
	if (*isa == ISA_AUTO)
		*isa = widest();
	if (*isa <= widest())
		return 0;
	(void)fail_host(err, "this CPU does not support the %s instruction set", names[*isa]);
	return with_remedy(err, "set workload.isa = auto");
}
