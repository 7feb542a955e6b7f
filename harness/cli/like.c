/* tierbench run --like: what is free differs from boot to boot, and so would a share of it. */
#include "cli/gather.h"
#include "cli/run.h"

static int check_count(const struct result *earlier, size_t had, size_t has, const char *what,
                       struct error *err)
{
	if (has >= had)
		return 0;
	(void)fail_host(err, "%s had %zu %s, and this machine has %zu", earlier->path, had, what,
	                has);
	return with_remedy(err, "see what 'tierbench doctor' says");
}

/* Sizes do not depend on the policy, so any cell of that workload and sweep point will do. */
static const struct cell_facts *find_point(const struct result *earlier, const struct cell *cell)
{
	auto_free char *point = result_point(cell->workload_name, cell->params);

	for (size_t i = earlier->cell_count; i-- > 0;)
		if (text_equal(earlier->cells[i].point, point))
			return &earlier->cells[i].summary->facts;
	return NULL;
}

int like_load(const char *path, const struct profile *profile, const struct machine *machine,
              struct earlier_sizes *sizes, struct error *err)
{
	auto_results struct results runs = { 0 };
	const struct topology *now = &machine->topology;
	const struct result *earlier;
	const struct platform *had;
	bool has_match = false;

	if (gather_all(path, NULL, &runs, err) < 0)
		return with_place(err, "--like");
	results_sort(&runs);
	earlier = &runs.items[0];
	had = &earlier->summary.run.platform;
	TRY(check_count(earlier, had->card_count, now->cxl.count, "CXL cards", err));
	TRY(check_count(earlier, had->node_count, now->node_count, "memory nodes", err));
	for (size_t i = 0; i < profile->cell_count; i++) {
		sizes[i] = earlier_sizes_of(find_point(earlier, &profile->cells[i]));
		has_match |= sizes[i].is_known;
	}
	if (has_match)
		return 0;
	(void)fail_input(err, "%s has none of this profile's workloads", earlier->path);
	return with_remedy(err, "give --like a run of the same profile");
}
