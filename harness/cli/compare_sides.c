#include "cli/compare_sides.h"

#include "base/option.h"
#include "reports/analysis/run/sweep.h"

static int fail_no_sides(struct error *err)
{
	(void)fail_input(err, "a comparison needs two sides");
	return with_remedy(err, "give BEFORE and AFTER, or give one folder (without --history) and "
	                        "two different values in --policies A,B or --points KEY=A,B");
}

int side_choice_check(struct side_choice *choice, size_t folder_count, bool has_history,
                      struct error *err)
{
	if (choice->policies)
		words_split(&choice->policy_names, choice->policies, ',');
	if (!folder_count || (choice->policies && choice->policy_names.count != SIDES) ||
	    (folder_count == 1 && (has_history || (!choice->policies && !choice->points.count))))
		return fail_no_sides(err);
	return 0;
}

static int check_policy(const struct results *runs, const char *policy, struct error *err)
{
	auto_words struct words known = { 0 };

	for_each(run, runs->items, runs->count)
		for_each(cell, run->summary.cells, run->summary.cell_count)
			words_add_once(&known, "%s", cell->facts.policy);
	return words_contain(&known, policy)
	               ? 0
	               : fail_unknown(err, "policy of this run", policy, &known);
}

/* Whether the user's name is the whole key, or its end: "size" for "workload.size". */
static bool names_key(const char *name, const char *key)
{
	for (; key; key = strchr(key, '.') ? strchr(key, '.') + 1 : NULL)
		if (text_equal_nocase(name, key))
			return true;
	return false;
}

/* Adds {whole key: value} to `point`, if the runs have that value of just one such key. */
static int add_value(const struct results *runs, const char *name, const char *value, json_t *point,
                     struct error *err)
{
	auto_words struct words all_keys = { 0 };
	auto_words struct words keys = { 0 };
	auto_words struct words values = { 0 };
	const char *key;
	json_t *swept;

	for_each(run, runs->items, runs->count) {
		for_each(cell, run->summary.cells, run->summary.cell_count) {
			json_object_foreach(cell->facts.params, key, swept) {
				words_add_once(&all_keys, "%s", key);
				if (!names_key(name, key))
					continue;
				words_add_once(&keys, "%s", key);
				words_add_once(&values, "%s", sweep_value_of(cell, key).text);
			}
		}
	}
	if (!all_keys.count)
		return fail_input(err, "%s has no sweep", runs->items->path);
	if (!keys.count)
		return fail_unknown(err, "swept key", name, &all_keys);
	if (keys.count > 1) {
		(void)fail_input(err, "%s could be %s or %s", name, keys.items[0], keys.items[1]);
		return with_remedy(err, "write the whole key");
	}
	if (!words_contain(&values, value))
		return fail_unknown(err, "value of that key", value, &values);
	doc_set_optional(point, keys.items[0], value);
	return 0;
}

static int add_point(struct side_choice *choice, const char *given,
                     const struct compare_request *request, struct error *err)
{
	auto_free char *copy = xstrdup(given);
	char *list = copy, *name = text_trim(strsep(&list, "="));
	auto_words struct words values = { 0 };

	words_split(&values, list ?: "", ',');
	if (values.count != SIDES) {
		(void)fail_input(err, "cannot read '%.60s'", given);
		return with_remedy(
			err, "write a key and two of its values, as in hot_threshold_ms=250,1000");
	}
	for (enum side side = BEFORE; side < SIDES; side++) {
		choice->values[side] = choice->values[side] ?: json_object();
		TRY(add_value(request->runs[side], name, values.items[side], choice->values[side],
		              err));
		text_append(&choice->names[side], ", ", "%s=%s", name, values.items[side]);
	}
	return 0;
}

int side_choice_apply(struct side_choice *choice, const struct words *folders,
                      struct compare_request *request, struct error *err)
{
	for (enum side side = BEFORE; side < SIDES; side++) {
		if (!request->shares_runs)
			choice->names[side] = xstrdup(folders->items[side]);
		if (!choice->policies)
			continue;
		request->policies[side] = choice->policy_names.items[side];
		TRY(check_policy(request->runs[side], request->policies[side], err));
		text_append(&choice->names[side], ", ", "%s", request->policies[side]);
	}
	for_each(point, choice->points.items, choice->points.count)
		if (add_point(choice, *point, request, err) < 0)
			return with_place(err, "--points");
	if (request->shares_runs && text_equal_nocase(choice->names[BEFORE], choice->names[AFTER]))
		return fail_no_sides(err);
	for (enum side side = BEFORE; side < SIDES; side++) {
		request->names[side] = doc_clean_text(choice->names[side]);
		request->points[side] = choice->values[side];
	}
	return 0;
}

void side_choice_free(struct side_choice *choice)
{
	words_free(&choice->points);
	words_free(&choice->policy_names);
	for (enum side side = BEFORE; side < SIDES; side++) {
		json_decref(choice->values[side]);
		free(choice->names[side]);
	}
}
