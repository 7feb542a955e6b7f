#include "workloads/streams/reuse.h"

#include "base/units.h"

#define TOLERANCE 0.0095
#define ROW_MARGIN 1.05

struct planner {
	const struct stream_shape *shape;
	const double *shares;
	uint64_t window;
	struct reuse_table *tables;
	uint64_t window_samples; /* that lie wholly in every window */
	uint64_t lookups_left;
};

static uint64_t least_uses(int bin)
{
	return bin ? (UINT64_C(1) << (bin - 1)) + 1 : 1;
}

static uint64_t most_uses(int bin)
{
	return bin == REUSE_BINS - 1 ? UINT32_MAX : UINT64_C(1) << bin;
}

/* The geometric middle of a bin, which is close to the means in Meta's data. */
static double usual_uses(int bin)
{
	return bin < 2 ? bin + 1 : sqrt((double)least_uses(bin) * (double)(UINT64_C(1) << bin));
}

static uint64_t lookups_left(const struct planner *planner, size_t t)
{
	return planner->window_samples * planner->shape->tables[t].bag - planner->tables[t].lookups;
}

static uint64_t rows_left(const struct planner *planner, size_t t)
{
	return planner->shape->tables[t].rows - planner->tables[t].rows;
}

/* Gives a table up to `rows` rows, each used about `uses` times. Returns the lookups given. */
static uint64_t give(struct planner *planner, size_t t, int bin, uint64_t rows, double uses)
{
	struct reuse_table *table = &planner->tables[t];
	struct reuse_group *group = &table->groups[REUSE_BINS - 1 - bin];
	uint64_t lookups;

	rows = MIN(rows, rows_left(planner, t));
	lookups = MIN((uint64_t)round((double)rows * uses), lookups_left(planner, t));
	/* Fewer lookups than planned go to fewer rows, which then stay in their bin. */
	rows = MIN(rows, MAX(lookups / least_uses(bin), lookups > 0));
	group->rows += rows;
	group->lookups += lookups;
	table->rows += rows;
	table->lookups += lookups;
	planner->lookups_left -= lookups;
	return lookups;
}

/* A table whose rows could not take its lookups at a colder bin's rate must have these. */
static double serve_tight_tables(struct planner *planner, int bin, double uses, double colder_uses)
{
	double given = 0;

	for (size_t t = 0; t < planner->shape->table_count; t++) {
		double excess = (double)lookups_left(planner, t) -
		                (double)rows_left(planner, t) * colder_uses;
		uint64_t rows = excess > 0 ? (uint64_t)ceil(excess / (uses - colder_uses)) : 0;

		given += (double)give(planner, t, bin, rows, uses);
	}
	return given;
}

static bool has_room(const struct planner *planner, size_t t, int bin)
{
	return rows_left(planner, t) && lookups_left(planner, t) >= least_uses(bin);
}

/* In proportion to what each table still needs. Rounding carries over to the next table. */
static void serve_all_tables(struct planner *planner, int bin, double uses, double lookups)
{
	double pool = 0;

	for (size_t t = 0; t < planner->shape->table_count; t++)
		pool += has_room(planner, t, bin) ? (double)lookups_left(planner, t) : 0;
	for (size_t t = 0; t < planner->shape->table_count && lookups > 0; t++) {
		double need = (double)lookups_left(planner, t);

		if (!has_room(planner, t, bin))
			continue;
		lookups -= (double)give(planner, t, bin,
		                        (uint64_t)round(lookups / uses * need / pool), uses);
		pool -= need;
	}
}

static void plan_bin(struct planner *planner, int bin)
{
	const double *shares = planner->shares;
	double colder_shares = 0, colder_uses = 0, lookups, uses;

	for (int b = 0; b < bin; b++) {
		colder_shares += shares[b];
		colder_uses = shares[b] > 0 ? usual_uses(b) : colder_uses;
	}
	/* Of what is left, so that one bin's rounding is spread over all the colder ones. */
	lookups = (double)planner->lookups_left * shares[bin] / (shares[bin] + colder_shares);
	uses = lookups / fmax(1, round(lookups / usual_uses(bin)));
	uses = fmin(fmax(uses, (double)least_uses(bin)), (double)most_uses(bin));
	lookups -= serve_tight_tables(planner, bin, uses, colder_uses);
	serve_all_tables(planner, bin, uses, lookups);
}

/* Numbers the lookups and ranks, and returns the largest error of any bin's share. */
static double close_plan(struct planner *planner)
{
	const struct stream_shape *shape = planner->shape;
	double seen[REUSE_BINS] = { 0 }, window = (double)planner->window, worst = 0;

	for_each(table, planner->tables, shape->table_count) {
		uint64_t lookup = 0, rank = 0;

		for (int g = 0; g < REUSE_BINS; g++) {
			struct reuse_group *group = &table->groups[g];
			uint64_t uses = group->rows ? group->lookups / group->rows : 0;
			uint64_t busier = group->lookups - uses * group->rows;

			seen[reuse_bin_of(uses)] += (double)(uses * (group->rows - busier));
			seen[reuse_bin_of(uses + 1)] += (double)((uses + 1) * busier);
			group->first_lookup = lookup;
			group->first_rank = rank;
			lookup += group->lookups;
			rank += group->rows;
			if (REUSE_BINS - 1 - g >= REUSE_FIRST_HOT_BIN)
				table->hot_rows = rank;
		}
	}
	for (int b = 0; b < REUSE_BINS; b++)
		worst = fmax(worst, fabs(seen[b] / window - planner->shares[b]));
	/* The lookups of a sample that straddles two windows are outside the plan. */
	return worst + (double)(planner->window % shape->sample_lookups) / window;
}

double reuse_rows_needed(const double *shares, uint64_t window)
{
	double rows = 0;

	for (int bin = 0; bin < REUSE_BINS; bin++)
		rows += shares[bin] * (double)window / usual_uses(bin);
	return rows;
}

double reuse_items_needed(const struct stream_shape *shape, const double *shares, uint64_t window)
{
	double rows_needed = reuse_rows_needed(shares, window), items = 0;

	for_each(table, shape->tables, shape->table_count) {
		double rows = rows_needed * (double)table->bag / (double)shape->sample_lookups;

		items = fmax(items, rows / (double)table->rows * (double)shape->items);
	}
	return ROW_MARGIN * items;
}

int reuse_plan(const struct stream_shape *shape, const double *shares, uint64_t window,
               struct reuse_table *tables, struct error *err)
{
	struct planner planner = { shape, shares, window, tables,
		                   .window_samples = window / shape->sample_lookups };

	planner.lookups_left = planner.window_samples * shape->sample_lookups;
	for (int bin = REUSE_BINS - 1; bin >= 0; bin--)
		if (shares[bin] > 0)
			plan_bin(&planner, bin);
	if (close_plan(&planner) <= TOLERANCE && !planner.lookups_left)
		return 0;

	if ((double)shape->items < reuse_items_needed(shape, shares, window)) {
		error_set(err, -ENOSPC, STATUS_BAD_INPUT,
		          "the tables are too small for the reuse distribution: a window of %s "
		          "lookups needs %s distinct rows (divided among the tables by their bag "
		          "sizes), but the tables have %s",
		          units_count((double)window).text,
		          units_count(reuse_rows_needed(shares, window)).text,
		          units_count((double)shape->items).text);
		return -ENOSPC;
	}
	(void)fail_input(err,
	                 "a window of %s lookups over %zu table%s is too short for the hottest "
	                 "rows of reuse_shares",
	                 units_count((double)window).text, shape->table_count,
	                 shape->table_count == 1 ? "" : "s");
	return with_remedy(err,
	                   "raise reuse_window, or move the last bins' shares to earlier ones");
}
