/* Each expected value is worked out by hand from the readings below. */
#include "ci/unit/support.h"
#include "model/metrics/metric.h"

static const char manifest_text[] =
	"{'platform': {'page_bytes': 4096, 'architecture': 'x86_64', 'nodes': [{}, {}]},"
	" 'tiers': {'drives': [{}], 'fast_nodes': [0], 'slow_nodes': [2, 3], "
	"'ssd_endurance_bytes': 8.64e14}, 'cells': [{}]}";

static const char begin_text[] =
	"{'time_ns': 1e9, 'work': {'lookups': 5, 'app_write_bytes': 1, 'run_ns': 7, "
	"'moved_down_bytes': 0, 'moved_up_bytes': 0},"
	" 'vmstat': {'pgdemote_kswapd': 10, 'pgdemote_direct': 0, 'pgdemote_proactive': 0, "
	"'pgpromote_success': 1,"
	"  'pgmigrate_success': 20, 'pswpin': 3, 'pswpout': 4},"
	" 'block': {'write_bytes': 100}, 'psi': {'memory_some_us': 0}, 'cpu': {'busy_ns': 0},"
	" 'nvme': {'data_units_written': 1000, 'media_write_bytes': 5e9, 'block_write_bytes': 0},"
	" 'tlb': {'busy_samples': 10, 'flush_samples': 1, 'lost_samples': 0},"
	" 'perf': {'cycles': {'value': 100, 'enabled_ns': 10, 'running_ns': 10}}}";

static const char end_text[] = "{'time_ns': 11e9, 'work': {'lookups': 1000005, 'app_write_bytes': "
			       "512000001, 'run_ns': 10000000007,"
			       "  'moved_down_bytes': 4096000, 'moved_up_bytes': 8192000},"
			       " 'vmstat': {'pgdemote_kswapd': 50010, 'pgdemote_direct': 20000, "
			       "'pgdemote_proactive': 4000, 'pgpromote_success': 48001,"
			       "  'pgpromote_candidate': 0, 'numa_pages_migrated': 48500, "
			       "'pgmigrate_success': 126020, 'pswpin': 62503, 'pswpout': 250004},"
			       " 'block': {'write_bytes': 1024000100}, 'psi': {'memory_some_us': "
			       "2500000}, 'cpu': {'busy_ns': 30e9},"
			       " 'nvme': {'drives': 1, 'data_units_written': 3000, "
			       "'media_write_bytes': 7.56e9, 'media_unit_bytes': 1,"
			       "  'block_write_bytes': 1024000000},"
			       " 'tlb': {'busy_samples': 2010, 'flush_samples': 101, "
			       "'lost_samples': 0, 'event': 'cpu-clock', 'period_ns': 1e6},"
			       " 'residency': {'bytes': 8000, 'sampled': 8, 'swapped': 1, 'nodes': "
			       "{'0': 4, '2': 2, '3': 1}},"
			       " 'perf': {'cycles': {'value': 600, 'enabled_ns': 50, 'running_ns': "
			       "20}, 'why': {'dtlb_misses': 'no PMU'}}}";

/* `patch` is merged into {"manifest": ..., "trial": ...}, where null stands for a missing value. */
static double evaluate(const char *name, const char *patch, struct evaluation *evaluation)
{
	auto_free char *text =
		xasprintf("{'manifest': %s, 'trial': {'readings': {'begin': %s, 'end': %s}}}",
	                  manifest_text, begin_text, end_text);
	auto_json json_t *doc = parse_json(text);
	auto_json json_t *changes = parse_json(patch);
	CLEANUP(manifest_free) struct manifest manifest;
	auto_trial struct trial trial;

	json_object_update_recursive(doc, changes);
	schema_read(&manifest_schema, doc_get(doc, "manifest"), &manifest);
	schema_read(&trial_schema, doc_get(doc, "trial"), &trial);
	return metric_of_trial(metric_find(name), &manifest, &trial, evaluation);
}

#define END(members) "{'trial': {'readings': {'end': {" members "}}}}"

static void assert_value(const char *name, const char *patch, double expected)
{
	struct evaluation evaluation;

	assert_near(evaluate(name, patch, &evaluation), expected, 1e-9 * expected);
}

static void assert_missing(const char *name, const char *patch, const char *reason)
{
	struct evaluation evaluation;

	assert_true(isnan(evaluate(name, patch, &evaluation)));
	assert_contains(evaluation.reason, reason);
}

TEST(each_byte_is_counted_once)
{
	assert_value("demote_bytes", "{}", 75000 * 4096.0);
	assert_value("promote_bytes", "{}", 50000 * 4096.0);
	assert_value("migrate_bytes", "{}", 512e6);
	assert_value("migrate_other_bytes", "{}", 1000 * 4096.0);
	assert_value("migrate_other_bytes", END("'vmstat': {'pgmigrate_success': 125010}"), 0);
	assert_value("ssd_refill_bytes", "{}", 256e6);
	assert_value("smart_write_bytes", "{}", 1024e6);
	assert_value("waf_ssd", "{}", 2);
	assert_value("waf_system", "{}", 1 + 1 + 2 + 0.5);
	assert_value("waf_nand", "{}", 2.5);
	/* The drive takes 512 MB more than was swapped out, as samples were saved to it. */
	assert_value("waf_ssd", END("'vmstat': {'pswpout': 125004}"), 2);
	assert_value("waf_ssd", END("'vmstat': {'pswpout': 125004}, 'checkpointed': 1"), 1);
	assert_value("swap_in_bytes", "{'manifest': {'platform': {'page_bytes': 65536}}}",
	             62500 * 65536.0);
}

TEST(promotions_do_not_depend_on_their_candidates)
{
	assert_value("promote_bytes",
	             END("'vmstat': {'pgpromote_success': 2580, 'pgpromote_candidate': 0}, 'work': "
	                 "{'moved_up_bytes': 0}"),
	             2579 * 4096.0);
}

TEST(what_others_did_is_set_apart)
{
	assert_value("ssd_other_write_bytes", END("'block': {'write_bytes': 1024005100}"), 5000);
	assert_value(
		"other_cpu_cores",
		"{'trial': {'readings': {'begin': {'tasks': {'all_ns': 0, 'own_ns': 0, "
		"'kernel_ns': 0, 'time_ns': 0}},"
		" 'end': {'tasks': {'all_ns': 30, 'own_ns': 20, 'kernel_ns': 5, 'time_ns': 10}}}}}",
		0.5);
	assert_missing("other_cpu_cores", "{'trial': {'collector_cpu_ns': {'cpu': 1}}}",
	               "did not collect it");
}

TEST(rates_and_shares)
{
	assert_value("evicted_return_share",
	             "{'trial': {'readings': {'start': {'vmstat': {'pswpin': 62500, 'pswpout': "
	             "0}}, 'end': {'residency': {'bytes': 32768}}}}}",
	             0.75);
	assert_missing(
		"evicted_return_share",
		"{'trial': {'readings': {'start': {'vmstat': {'pswpin': 0, 'pswpout': 250004}}}}}",
		"nothing was evicted");
	assert_value("lookups_per_s", "{}", 1e5);
	assert_value("drive_life_days",
	             "{'manifest': {'tiers': {'drives': [{}, {}]}}, 'trial': {'readings': {'end': "
	             "{'nvme': {'drives': 2}}}}}",
	             2 * 8.64e14 / 102.4e6 / 86400);
	assert_value("psi_memory_some_share", "{}", 0.25);
	assert_value("cycles", "{}", 2000);
	assert_value("resident_slow_bytes", "{}", 3000);
	assert_value("swapped_bytes", "{}", 1000);
	assert_value("drive_life_days", "{}", 8.64e14 / 102.4e6 / 86400);
	assert_value("drive_life_days",
	             "{'manifest': {'tiers': {'ssd_endurance_bytes': null}}, 'trial': {'readings': "
	             "{'end': {'nvme': {'percent_used': 10}}}}}",
	             3000 * 512000.0 * 10 / 102.4e6 / 86400);
	/* The drive's estimate is of its media, which take 2.5 times what the host writes. */
	assert_value("drive_life_days",
	             "{'manifest': {'tiers': {'ssd_endurance_bytes': null}}, 'trial': {'readings': "
	             "{'end': {'nvme': {'endurance_bytes': 1e15}}}}}",
	             1e15 / 2.5 / 102.4e6 / 86400);
}

TEST(tlb_share_carries_its_method)
{
	const char *cycles = END("'tlb': {'event': 'cycles', 'period_ns': null}");
	struct evaluation evaluation;

	assert_near(evaluate("tlb_flush_share", "{}", &evaluation), 0.05, 1e-12);
	assert_true(evaluation.lower_bound);
	assert_near(evaluation.samples, 2000, 0);
	assert_value("tlb_flush_ns_per_lookup", "{}", 100);
	evaluate("tlb_flush_share", cycles, &evaluation);
	assert_true(evaluation.lower_bound);
	assert_value("tlb_flush_ns_per_lookup", cycles, 1500);
	assert_missing("tlb_flush_share", END("'tlb': {'busy_samples': 50}"), "only 40");
	assert_missing("tlb_flush_share", END("'tlb': {'lost_samples': 500}"), "lost");
}

TEST(missing_is_not_zero)
{
	assert_missing("waf_system", END("'vmstat': {'pgpromote_success': null}"),
	               "pgpromote_success");
	assert_missing("waf_system", END("'work': {'app_write_bytes': 1}"), "writes nothing");
	assert_missing("waf_system",
	               "{'manifest': {'tiers': {'drives': []}}, 'trial': {'unavailable': {'block': "
	               "'no drive'}}}",
	               "no drive");
	assert_missing("ssd_write_bytes", END("'block': {'write_bytes': 5}"), "backwards");
	assert_missing("dtlb_misses", "{}", "no PMU");
	assert_missing("cycles", END("'perf': {'cycles': {'running_ns': 10}}"), "never got a turn");
	assert_missing("step_p99_ns", "{'trial': {'step_histogram': [[5, 999]]}}", "999 samples");
	assert_missing("drive_life_days", "{'manifest': {'tiers': {'ssd_endurance_bytes': null}}}",
	               "ssd_endurance");
}

TEST(no_nand_waf_from_logs_that_cannot_give_one)
{
	assert_missing("waf_nand", END("'nvme': {'media_write_bytes': 5e9}"), "did not move");
	assert_missing("waf_nand", END("'nvme': {'media_unit_bytes': 1e9}"), "rounding");
	assert_missing("waf_nand", END("'nvme': {'media_lag_bytes': 2e8}"), "lag");
	assert_missing("waf_nand",
	               END("'nvme': {'data_units_written': 1010, 'block_write_bytes': 5120000}"),
	               "rounding");
	assert_missing("waf_nand", END("'nvme': {'data_units_written': 2500}"), "caught up");
	assert_missing("smart_write_bytes", END("'nvme': {'data_units_written': 1000}"),
	               "did not move");
}

RUN_TESTS(cmocka_unit_test(each_byte_is_counted_once),
          cmocka_unit_test(promotions_do_not_depend_on_their_candidates),
          cmocka_unit_test(what_others_did_is_set_apart), cmocka_unit_test(rates_and_shares),
          cmocka_unit_test(tlb_share_carries_its_method), cmocka_unit_test(missing_is_not_zero),
          cmocka_unit_test(no_nand_waf_from_logs_that_cannot_give_one))
