/* The mechanism seam, and what each mechanism makes of a policy and of a record. */
#include "ci/unit/support.h"
#include "model/metrics/metric.h"
#include "model/summary/cell.h"
#include "model/workload.h"
#include "run/trial/steering.h"
#include "sys/kfile.h"
#include "sys/knob.h"
#include "sys/undo.h"

/* `keys` is the INI text of the section [policy.own]. */
static struct policy policy_of(const char *keys)
{
	auto_free char *text = xasprintf("[policy.own]\n%s", keys);
	auto_settings struct settings profile = { 0 };
	struct policy policy;
	struct error err;

	assert_ok(settings_parse_ini(&profile, "test", text, &err));
	assert_ok(policy_load(&policy, "own", &profile, &(struct words){ 0 },
	                      &(struct settings){ 0 }, &err));
	return policy;
}

static void assert_json(const json_t *json, const char *text)
{
	auto_json json_t *expected = parse_json(text);
	auto_free char *found = json_dumps(json, JSON_SORT_KEYS);
	auto_free char *wanted = json_dumps(expected, JSON_SORT_KEYS);

	assert_string_equal(found, wanted);
}

TEST(every_mechanism_keeps_to_the_seam)
{
	auto_words struct words keys = { 0 };

	for (const struct option_row *row = policy_options; row->name; row++)
		words_add(&keys, "%s", row->name);
	for_each_mechanism(mechanism) {
		const struct timeline *timeline = mechanism->timeline;

		for (const struct option_row *row = mechanism->options; row->name; row++) {
			assert_false(words_contain(&keys, row->name) || knob_find(row->name));
			words_add(&keys, "%s", row->name);
		}
		if (!mechanism->placement) {
			assert_int_equal(mechanism->options[0].type, OPTION_CHOICE);
			assert_int_equal(mechanism->schema->size, mechanism->options_size);
		}
		for (const struct metric *metric = mechanism->metrics; metric && metric->name;
		     metric++)
			assert_ptr_equal(metric_find(metric->name), metric);
		for (size_t i = 0; timeline && i < TIMELINE_LINES_MAX && timeline->lines[i].metric;
		     i++)
			assert_non_null(metric_find(timeline->lines[i].metric));
	}
}

/* `compare` and --resume hold these against those of earlier results, where 4.0 is not 4. */
TEST(options_are_recorded_as_they_were_released)
{
	CLEANUP(policy_free)
	struct policy policy =
		policy_of("tmo=yes\nthrottle=yes\ndamon=yes\nhints=move\nsegment=yes\nmanaged=yes\n"
	                  "placement=interleave\n");
	auto_json json_t *controllers = policy_controllers(&policy);

	assert_json(
		controllers,
		"{'tmo': {'interval_ns': 6000000000, 'reclaim_ratio': 0.0005, 'pressure': 0.001},"
		" 'throttle': {'queue': 4.0, 'write_bytes_per_s': 0, 'max': 0.5},"
		" 'damon': {'interval_ns': 500000000, 'cold_age_ns': 2000000000, 'cpu': 0.1},"
		" 'hints': {'move': true, 'ahead_ns': 50000000, 'after_use': true},"
		" 'segment': {'share': 0.8, 'batch': 0.02},"
		" 'managed': {'segment_bytes': 131072}}");
}

TEST(the_journal_of_a_killed_run_finds_a_mechanisms_own_undoer)
{
	assert_string_equal(undoer_find("damon")->name, "damon");
	assert_ptr_equal(undoer_find("swap"), &undoers[CHANGE_SWAP]);
	assert_null(undoer_find("tmo"));
}

/* The tree stands in for the worker's cgroup. */
TREE_TEST(tmo_reclaims_from_its_second_decision_on)
{
	CLEANUP(policy_free)
	struct policy policy = policy_of("tmo=yes\ntmo_interval=100ms\ntmo_reclaim_ratio=25%\n");
	static struct workload_progress progress;
	auto_json json_t *reading = json_object();
	struct steering steering;
	struct error err;

	tree_write(*state, "/memory.pressure", "some avg10=0.00 total=70\nfull total=9\n");
	tree_write(*state, "/memory.current", "%d\n", 8 << 20);
	tree_write(*state, "/memory.reclaim", "0");
	steering_open(&steering, &policy,
	              (struct mechanism_target){ .cgroup = *state, .progress = &progress });
	assert_ok(steering_tick(&steering, &err));
	assert_near(kfile_number(*state, "/memory.reclaim"), 0, 0);

	/* On a busy machine a tick may use up its time before it has reclaimed anything. */
	for (int i = 0; i < 50 && kfile_number(*state, "/memory.reclaim") == 0; i++) {
		clock_sleep_ns(100 * NS_PER_MS);
		assert_ok(steering_tick(&steering, &err));
	}
	steering_read(&steering, reading);
	steering_stop(&steering);
	assert_near(kfile_number(*state, "/memory.reclaim"), 2 << 20, 0);
	json_object_del(doc_get(reading, "control"), "cpu_ns");
	assert_json(reading, "{'control': {'reclaim_asked_bytes': 2097152, 'paused_ns': 0}}");
}

static enum activity activity_of(const char *controllers, const char *end)
{
	auto_json json_t *on = parse_json(controllers);
	auto_json json_t *first =
		parse_json("{'control': {'reclaim_asked_bytes': 5, 'paused_ns': 5,"
	                   " 'damon_down_bytes': 0, 'damon_up_bytes': 0}}");
	auto_json json_t *last = json_deep_copy(first);
	auto_json json_t *patch = parse_json(end);

	json_object_update_recursive(last, patch);
	return mechanisms_activity(&(struct mechanism_evidence){
		.controllers = on, .start = first, .begin = last, .end = last });
}

TEST(a_cell_acted_if_each_of_its_mechanisms_did)
{
	static const struct {
		const char *controllers, *sign;
	} cases[] = {
		{ "{'tmo': {}}", "{'control': {'reclaim_asked_bytes': 6}}" },
		{ "{'throttle': {}}", "{'control': {'paused_ns': 6}}" },
		{ "{'damon': {}}", "{'control': {'damon_down_bytes': 1}}" },
		{ "{'damon': {}}", "{'control': {'damon_up_bytes': 1}}" },
		{ "{'hints': {'move': false}}", "{'work': {'hint_ahead_bytes': 1}}" },
		{ "{'hints': {'move': true}}", "{'work': {'moved_up_bytes': 1}}" },
		{ "{'segment': {}}", "{'work': {'segment_bytes': 1}}" },
		{ "{'managed': {}}", "{'work': {'store_misses': 1}}" },
		{ "{'managed': {}}", "{'work': {'copied_up_bytes': 1}}" },
	};

	for_each(on, cases, ARRAY_SIZE(cases))
		for_each(seen, cases, ARRAY_SIZE(cases))
			assert_int_equal(activity_of(on->controllers, seen->sign),
			                 text_equal(on->controllers, seen->controllers)
			                         ? ACTIVITY_ACTED
			                         : ACTIVITY_IDLE);
	assert_int_equal(activity_of("{'tmo': {}, 'throttle': {}}", cases[0].sign), ACTIVITY_IDLE);
	assert_int_equal(activity_of("{'tmo': {}, 'throttle': {}}", cases[1].sign), ACTIVITY_IDLE);
	assert_int_equal(activity_of("{}", cases[0].sign), ACTIVITY_UNKNOWN);
}

/* `expected` is a part of the reason, or NULL for none. */
static void assert_misplaced(const struct mechanism_evidence *evidence, double slow_share,
                             const char *expected)
{
	auto_free char *reason = mechanisms_why_misplaced(
		evidence, &(struct mechanism_residency){ 1000, slow_share, 0, "no sample" });

	if (expected)
		assert_contains(reason ?: "", expected);
	else
		assert_null(reason);
}

TEST(interleaved_pages_must_follow_the_weights_where_they_fit)
{
	struct mechanism_evidence evidence = { PLACEMENT_INTERLEAVE, .weights = "3:1",
		                               .bytes = { 1000, 1000 }, .node_counts = { 1, 2 } };

	assert_misplaced(&evidence, 0.36, NULL);
	assert_misplaced(&evidence, 0.34, "34.0% of the pages were in the slow tier");
	assert_misplaced(&evidence, 0.46, "weights call for 40.0%");
	evidence.bytes[TIER_SLOW] = 440;
	assert_misplaced(&evidence, 0.34, NULL);
}

TEST(a_managed_stores_slow_slots_must_be_in_the_slow_tier)
{
	auto_json json_t *on = parse_json("{'managed': {}}");
	auto_json json_t *layout = parse_json("{'fast_slots': 75, 'slow_slots': 25}");
	struct mechanism_evidence evidence = { .controllers = on, .store = layout };

	assert_misplaced(&evidence, 0.29, NULL);
	assert_misplaced(&evidence, 0.31, "had placed 25.0% there");
	assert_misplaced(&evidence, NAN, "could not be verified: no sample");
	evidence.demotes = true;
	assert_misplaced(&evidence, 0.9, NULL);
	assert_misplaced(&evidence, 0.19, "had placed 25.0% there");
}

static bool is_unsettled(int misses, int write_bytes)
{
	auto_free char *text =
		xasprintf("{'work': {'app_write_bytes': 1, 'store_slots': 10, 'store_log_bytes': "
	                  "100, 'store_misses': %d, 'store_write_bytes': %d}}",
	                  misses, write_bytes);
	auto_json json_t *on = parse_json("{'managed': {}}");
	auto_json json_t *layout = parse_json("{'segments': 4}");
	auto_json json_t *begin = parse_json(text);
	auto_json json_t *end = parse_json("{'work': {'app_write_bytes': 2}}");

	return mechanisms_why_unsettled(&(struct mechanism_evidence){
		.controllers = on, .store = layout, .begin = begin, .end = end });
}

TEST(a_managed_store_settles_once_its_cache_and_its_log_have_turned_over)
{
	assert_true(is_unsettled(9, 100));
	assert_true(is_unsettled(10, 99));
	assert_false(is_unsettled(10, 100));
}

TEST(a_throttled_cell_is_compared_with_the_same_policy_only)
{
	static const char *const policies[][3] = {
		{ "plain", "{}", "400" },
		{ "stored", "{'managed': {}}", "200" },
		{ "both", "{'managed': {}, 'throttle': {}}", "150" },
	};
	struct summary_cell cells[ARRAY_SIZE(policies)];
	auto_free char *note = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(cells); i++) {
		auto_free char *text = xasprintf(
			"{'name': '%s', 'status': 'valid', 'controllers': %s, 'metrics': "
			"{'lookups_per_s': {'median': %s}, 'throttle_share': {'median': 0.25}}}",
			policies[i][0], policies[i][1], policies[i][2]);
		auto_json json_t *json = parse_json(text);

		schema_read(&summary_cell_schema, json, &cells[i]);
	}
	for_each_mechanism(mechanism)
		if (text_equal(mechanism->name, "throttle"))
			note = mechanism->note(&cells[2], cells, ARRAY_SIZE(cells));
	assert_contains(note, "both paused the workload for 25.0% of the measurement window");
	assert_contains(note, "Compared with stored (medians only, not tested for significance): "
	                      "Lookups/s -25%.");
	for_each(cell, cells, ARRAY_SIZE(cells))
		schema_free(&summary_cell_schema, cell);
}

RUN_TESTS(cmocka_unit_test(every_mechanism_keeps_to_the_seam),
          cmocka_unit_test(options_are_recorded_as_they_were_released),
          cmocka_unit_test(the_journal_of_a_killed_run_finds_a_mechanisms_own_undoer),
          WITH_TREE(tmo_reclaims_from_its_second_decision_on),
          cmocka_unit_test(a_cell_acted_if_each_of_its_mechanisms_did),
          cmocka_unit_test(interleaved_pages_must_follow_the_weights_where_they_fit),
          cmocka_unit_test(a_managed_stores_slow_slots_must_be_in_the_slow_tier),
          cmocka_unit_test(a_managed_store_settles_once_its_cache_and_its_log_have_turned_over),
          cmocka_unit_test(a_throttled_cell_is_compared_with_the_same_policy_only))
