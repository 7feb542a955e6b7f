#include "reports/pages/terms.h"

#include <ctype.h>

#include "model/metrics/metric.h"

/* In the order shown. docs/glossary.md has the same terms at more length. */
static const struct term {
	const char *words; /* any of these, separated by commas, calls for the definition */
	const char *definition;
} terms[] = {
	{ "policy,policies",
	  "Policy: one way of managing tiered memory, usually a named set of kernel settings." },
	{ "configuration,cell", "Configuration, or cell: one policy or hardware test, with one "
	                        "workload and one set of settings." },
	{ "tpp", "TPP (Transparent Page Placement): the kernel's tiering, with both demotion and "
	         "promotion." },
	{ "tmo", "TMO (Transparent Memory Offloading): reclaiming memory ahead of need while "
	         "stalls are rare." },
	{ "damon",
	  "DAMON (Data Access Monitor): a kernel subsystem that samples memory accesses." },
	{ "kernel paging",
	  "Kernel paging: the kernel moves whole pages between the tiers and swap." },
	{ "managed",
	  "Managed: the application places its own rows on the tiers, instead of the kernel." },
	{ "probe", "Probe: a test of the hardware itself, such as the latency of a memory node." },
	{ "night", "Night: one run in the history, however often the runs take place." },
	{ "trial", "Trial: one execution of the workload, in a fresh process. Trials are repeated "
	           "to measure noise." },
	{ "measurement window",
	  "Measurement window: the measured part of a trial, which follows the warm-up." },
	{ "steady state", "Steady state: swap and migration traffic have levelled off, so a longer "
	                  "run would give about the same figures." },
	{ "fast tier,slow tier,fast memory,slow memory",
	  "Fast tier, slow tier: the DRAM that the workload may use, and the slower memory behind "
	  "it, usually on a CXL (Compute Express Link) card." },
	{ "demoted,demotion,promoted,promotion",
	  "Demotion, promotion: moving a page from fast memory to slow memory, and back." },
	{ "lookup",
	  "Lookup: one read of one row of the workload's data, which may also update the row." },
	{ "step", "Step: one iteration of the workload, such as one training batch." },
	{ "refill", "Refill: evicted data that is read back from the SSD." },
	{ "waf", "WAF (write amplification factor): bytes physically written per byte that the "
	         "workload wrote. System WAF counts memory and the SSD, and SSD WAF the SSD alone. "
	         "NAND WAF is the SSD's own flash writes per byte sent to it." },
	{ "modelled slowdown,modelled speed",
	  "Modelled slowdown: the estimated time spent on memory access, as a multiple of that "
	  "time with all data in fast memory. 1 is the best possible." },
	{ "floor", "Traffic floor: the least SSD traffic possible with the same memory, even for a "
	           "policy that knew every future lookup." },
	{ "p99",
	  "P99: the 99th percentile, which only 1 sample in 100 exceeds. P50 is the median." },
	{ "tlb", "TLB (translation lookaside buffer): a CPU's cache of address translations. The "
	         "kernel must flush it when a page moves." },
	{ "psi", "PSI (Pressure Stall Information): the share of time that tasks waited for memory "
	         "or I/O." },
	{ "smart", "SMART (Self-Monitoring, Analysis and Reporting Technology): an SSD's own log "
	           "of its health and writes." },
	{ "aer", "AER (Advanced Error Reporting): the error counters of a PCI Express link." },
	{ "edac",
	  "EDAC (Error Detection and Correction): the kernel's counters of memory errors." },
	{ "margin to failing",
	  "Margin to failing: the distance from the limit that fails the check, as a share of that "
	  "limit. It is negative beyond the limit." },
	{ "gated", "Gated metric: a metric whose regression fails the comparison. Others are only "
	           "reported." },
	{ "inconclusive", "Inconclusive: the noise is too large to tell whether the metric changed "
	                  "by enough to matter." },
	{ "outlier", "Outlier: a host that is much further from the fleet's median than the other "
	             "hosts are." },
	{ "≥", "≥ marks a lower bound: the true value may be higher." },
};

static void write_table(FILE *out, const struct table *table)
{
	fprintf(out, "%s\n", table->caption ?: "");
	/* The wide table lists every metric, and explains each in a tooltip. */
	for_each(entry, table->entries, table->style == TABLE_WIDE ? 0 : table->count)
		fprintf(out, "%s\n", entry->text);
}

/* The words that a reader sees at this length, without commands. The caller frees them. */
static char *text_of(const struct document *doc, enum length length)
{
	size_t count, size;
	auto_free struct block *blocks = document_select(doc, length, &count);
	char *text = NULL;
	FILE *out = must(open_memstream(&text, &size));

	fprintf(out, "%s\n", doc->headline ?: "");
	for_each(block, blocks, count) {
		if (block->kind == BLOCK_SECTION)
			fprintf(out, "%s\n%s\n", block->section.title ?: "",
			        block->section.introduction ?: "");
		else if (block->kind == BLOCK_TABLE)
			write_table(out, block->table);
		else if (block->kind == BLOCK_CHART)
			fprintf(out, "%s\n", block->chart->title ?: "");
		else if (block->style != TEXT_CODE)
			fprintf(out, "%s\n", block->text);
	}
	fclose(out);
	return must(text);
}

/* Whether the text has the word or its plural, in any case. `joiners` count as letters. */
static bool has_word(const char *text, const char *word, const char *joiners)
{
	for (const char *at = text; (at = strcasestr(at, word)); at++) {
		const char *end = at + strlen(word);

		if (!isalpha((unsigned char)*word))
			return true;
		end += *end == 's';
		if ((at == text || !(isalnum((unsigned char)at[-1]) || strchr(joiners, at[-1]))) &&
		    !(isalnum((unsigned char)*end) || (*end && strchr(joiners, *end))))
			return true;
	}
	return false;
}

static bool uses_term(const char *text, const struct term *term)
{
	auto_words struct words words = { 0 };

	words_split(&words, term->words, ',');
	for_each(word, words.items, words.count)
		if (has_word(text, *word, ""))
			return true;
	return false;
}

void terms_explain(struct document *doc)
{
	auto_free char *brief = text_of(doc, LENGTH_BRIEF);
	auto_free char *full = text_of(doc, LENGTH_FULL);

	document_section(doc, &(struct section){ "terms", "Terms used in this report",
	                                         .detail = DETAIL_REMARK });
	for_each(term, terms, ARRAY_SIZE(terms)) {
		doc->detail = uses_term(brief, term) ? DETAIL_REMARK : DETAIL_FULL;
		if (uses_term(full, term))
			document_text(doc, TEXT_NOTE, "%s", term->definition);
	}
	/* A name without an underscore, such as "lookups", is also an ordinary word. */
	doc->detail = DETAIL_REMARK;
	for_each_metric(metric)
		if (strchr(metric->name, '_') && has_word(brief, metric->name, "_"))
			document_text(doc, TEXT_NOTE, "%s (%s): %s.", metric->name, metric->title,
			              metric->help);
}
