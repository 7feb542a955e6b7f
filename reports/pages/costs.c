#include "reports/pages/costs.h"

#include "base/units.h"
#include "model/profile/costs_section.h"

struct table costs_table(void)
{
	struct table table = table_with("Input,Source,Value");

	table.text_columns = 2;
	return table;
}

void costs_table_add(struct table *table, const struct model_costs *costs, enum cost_kind kind)
{
	static const char *const sources[] = {
		[COST_DEFAULT] = "the default",
		[COST_GIVEN] = "given in the profile",
		[COST_MEASURED] = "measured in ",
		[COST_EMULATED] = "an emulated time, from ",
	};
	enum cost_source source = costs->of[kind].source;
	double value = costs->of[kind].value;

	table_add(table, "%s", costs_options[kind].name);
	table_add(table, "%s%s", sources[source], source >= COST_MEASURED ? costs->from ?: "" : "");
	if (cost_is_latency(kind))
		table_add(table, "%s", units_duration(value).text);
	else
		table_add(table, "%s GB/s", units_number(value / 1e9).text);
}
