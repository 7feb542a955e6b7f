#include "cli/fleet_view.h"

#include "cli/gather.h"
#include "reports/analysis/fleet/survey.h"
#include "reports/pages/fleet/page.h"
#include "reports/pages/fleet/sentences.h"

static bool has_a_host(const struct results *results)
{
	for_each(result, results->items, results->count)
		if (!result->problem || result->is_explained)
			return true;
	return false;
}

/* The statuses that a host can have rise with their gravity. */
static enum exit_status strict_status(const struct fleet *fleet)
{
	enum exit_status status = STATUS_OK;

	for_each(host, fleet->hosts, fleet->host_count)
		status = MAX(status, outcome_exit_status(&host->outcome, true));
	return status;
}

int cli_report_fleet(const struct words *folders, const struct output *output, bool redacts,
                     bool is_strict, struct error *err)
{
	CLEANUP(gate_free) struct gate gate = gate_default();
	auto_results struct results results = { 0 };
	CLEANUP(fleet_free) struct fleet fleet = { 0 };
	CLEANUP(document_free) struct document doc = { 0 };
	auto_json json_t *json = NULL;
	auto_free char *destination = output_folder(output);
	const struct format *format;

	TRY(output_choose(output, "fleet view", FORMAT_OF_BLOCKS | FORMAT_OF_CASES | FORMAT_OF_JSON,
	                  &format, err));
	for_each(folder, folders->items, folders->count)
		TRY(gather_results(*folder, &gate, &results, err));
	if (!has_a_host(&results)) {
		(void)fail_input(err, "%s is not a result folder, and has none in it",
		                 folders->items[0]);
		return with_remedy(err, "name a folder that 'tierbench run' wrote");
	}
	TRY(gate_take_from_results(&gate, &results, err));
	gather_links(&results, destination);

	fleet_survey(&results, &gate, redacts, &fleet);
	fleet_describe(&fleet);
	if (format->input == FORMAT_OF_JSON)
		json = fleet_write(&fleet);
	else
		fleet_page(&doc, &fleet);
	TRY(output_report(output, format, &(struct report){ &doc, json }, err));
	return (int)(is_strict ? strict_status(&fleet) : STATUS_OK);
}
