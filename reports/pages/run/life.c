/* What the writes would do to the drive. */
#include "reports/pages/run/figures.h"
#include "reports/pages/run/section.h"

void life_section(struct document *doc, const struct run_view *run)
{
	const struct summary *policies = &run->policies;
	auto_words struct words notes = { 0 };

	if (!figures_show_something(policies, "ssd_write_bytes"))
		return;
	for_each(cell, policies->cells, policies->cell_count) {
		const struct summary_metric *life = cell_metric(cell, "drive_life_days");

		if (cell->trials && life->reason)
			words_add_once(&notes, "Drive life: n/a, because %s.", life->reason);
		else if (cell->trials)
			words_add_once(&notes, "Drive life is a %s.", life->method ?: "");
	}
	if (run->is_emulated)
		words_add(&notes, "* The write rate is emulated, and real hardware writes much "
		                  "faster. The bytes written per lookup are real.");
	document_section(doc, &(struct section){ "life", "Drive life",
	                                         "A projection: how long a new drive would last if "
	                                         "this workload ran without a break.",
	                                         DETAIL_FULL });
	document_table(doc,
	               figures_table(policies, "evicted_return_share ssd_write_bytes_per_lookup "
	                                       "ssd_write_bytes_per_s drive_life_days"));
	document_list(doc, TEXT_NOTE, &notes);
}
