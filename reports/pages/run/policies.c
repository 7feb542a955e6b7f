/* Every cell's speed and writes, and the verdict at each workload and sweep point. */
#include "reports/pages/run/figures.h"
#include "reports/pages/run/section.h"
#include "reports/pages/sentences/advice.h"

void policies_section(struct document *doc, const struct run_view *run)
{
	const struct summary *policies = &run->policies;
	size_t contest = SIZE_MAX;

	if (run->contest_count > 1) {
		document_section(doc,
		                 &(struct section){ "verdicts",
		                                    "The result for each workload and sweep point",
		                                    .detail = DETAIL_FULL, .is_folded = true });
		for_each(finding, policies->findings, policies->finding_count) {
			if (contest == SIZE_MAX || finding->contest > contest) {
				auto_free char *name =
					contest_name(&run->summary->contests[finding->contest]);

				document_text(doc, TEXT_LINE, "With %s: %s", name, finding->text);
				contest = finding->contest;
			}
		}
	}
	document_section(doc, &(struct section){ "speed", "Writes and speed" });
	document_table(doc,
	               figures_table(policies, WAF_METRICS " waf_nand " SPEED_METRICS " slowdown"));
}
