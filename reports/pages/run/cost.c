/* The CPU time that went to TLB flushes, and to measuring. */
#include "reports/pages/run/figures.h"
#include "reports/pages/run/section.h"

void cost_section(struct document *doc, const struct run_view *run)
{
	if (!run->policies.cell_count)
		return;
	document_section(doc, &(struct section){ "cpu", "TLB flushes, and the cost of measuring",
	                                         .detail = DETAIL_FULL });
	document_table(doc, figures_table(run->summary,
	                                  "tlb_flush_share tlb_flush_ns_per_lookup "
	                                  "tlb_shootdowns supervisor_cpu_share lost_samples"));
}
