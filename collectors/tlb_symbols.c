#include "collectors/tlb_symbols.h"

#include <linux/perf_event.h>

#include "base/text.h"

/*
 * Whole names, because "tlb" is also in hugetlb and swiotlb. The functions in which a sender waits,
 * such as smp_call_function_many_cond, serve other callers too: they count only through one of
 * these further up the chain.
 */
static const char *const flush_names[] = {
	/* senders */
	"flush_tlb_mm_range",
	"arch_tlbbatch_flush",
	"flush_tlb_multi",
	"native_flush_tlb_multi",
	"flush_tlb_kernel_range",
	"flush_tlb_all",
	"ptep_clear_flush",
	"kvm_flush_tlb_multi",
	"hyperv_flush_tlb_multi",
	"xen_flush_tlb_multi",
	/* senders with AMD's INVLPGB, which needs no receiver */
	"broadcast_tlb_flush",
	"finish_asid_transition",
	"invlpgb_kernel_range_flush",
	/* receivers */
	"flush_tlb_func",
	"native_flush_tlb_one_user",
	"native_flush_tlb_local",
	"native_flush_tlb_global",
	"do_flush_tlb_all",
	"do_kernel_range_flush",
};

/* Work that an otherwise idle CPU does. */
static const char *const interrupt_prefixes[] = {
	"asm_common_interrupt", "asm_sysvec_",   "handle_softirqs",
	"__do_softirq",         "el1_interrupt", "asm_fred_entrypoint_kernel",
	"fred_extint",          "fred_sysvec_",
};

static unsigned int kind_of_name(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(flush_names); i++)
		if (text_equal(name, flush_names[i]))
			return FRAME_FLUSH;
	for (size_t i = 0; i < ARRAY_SIZE(interrupt_prefixes); i++)
		if (text_after(name, interrupt_prefixes[i]))
			return FRAME_INTERRUPT;
	return 0;
}

static int fail_hidden(struct error *err)
{
	(void)fail_host(err, "/proc/kallsyms shows no address of a TLB flush function");
	return with_remedy(err, "run as root, with kernel.kptr_restrict at 0 or 1");
}

int tlb_symbols_load(struct tlb_symbols *symbols, FILE *kallsyms, struct error *err)
{
	auto_free char *line = NULL;
	size_t capacity = 0;
	bool has_flush = false;

	*symbols = (struct tlb_symbols){ 0 };
	/* "address type name", by rising address as far as the end of the kernel's own code. */
	while (getline(&line, &capacity, kallsyms) > 0) {
		struct symbol_range *last =
			symbols->count ? &symbols->ranges[symbols->count - 1] : NULL;
		char *name;
		uint64_t address = strtoull(line, &name, 16);
		unsigned int kind;

		if (strlen(name) < 4 || !strchr("tTwW", name[1]))
			continue;
		name += 3;
		name[strcspn(name, ".\t\n")] = '\0'; /* without .isra, .constprop and .cold */
		if (last && !last->end && address > last->start)
			last->end = address;
		if (text_equal(name, "_etext"))
			break;
		kind = kind_of_name(name);
		if (!kind || !address || (last && address <= last->start))
			continue;
		*APPEND(symbols->ranges, symbols->count) =
			(struct symbol_range){ address, 0, kind };
		has_flush |= kind == FRAME_FLUSH;
	}
	return has_flush ? 0 : fail_hidden(err);
}

int tlb_symbols_probe(FILE *kallsyms, struct error *err)
{
	char line[1024];

	while (fgets(line, sizeof(line), kallsyms))
		if (strstr(line, " T "))
			return strtoull(line, NULL, 16) ? 0 : fail_hidden(err);
	return fail_hidden(err);
}

void tlb_symbols_free(struct tlb_symbols *symbols)
{
	free(symbols->ranges);
	*symbols = (struct tlb_symbols){ 0 };
}

static int compare_address(const void *key, const void *element)
{
	const struct symbol_range *range = element;
	uint64_t address = *(const uint64_t *)key;

	return address < range->start ? -1 : address >= range->end;
}

unsigned int tlb_symbols_classify(const struct tlb_symbols *symbols, const uint64_t *chain,
                                  size_t depth)
{
	unsigned int kinds = 0, is_caller = 0;

	for (size_t i = 0; i < depth; i++) {
		/* A return address may lie just past the end of its function. */
		uint64_t address = chain[i] - is_caller;
		const struct symbol_range *range;

		if (chain[i] >= (uint64_t)PERF_CONTEXT_MAX)
			continue;
		range = bsearch(&address, symbols->ranges, symbols->count, sizeof(*range),
		                compare_address);
		kinds |= range ? range->kind : 0;
		is_caller = 1;
	}
	return kinds;
}
