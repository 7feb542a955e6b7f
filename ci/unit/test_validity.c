/* Each case changes one thing in a trial in which all is well, to just either side of a limit. */
#include "ci/unit/support.h"
#include "model/validity/validity.h"

/* 1,000 MB on each of the fast node 0 and the slow node 1. Node 2 is closed, and 3 is outside. */
static const char manifest_text[] =
	"{'confined': true, 'platform': {'page_bytes': 1000, 'cpus': 100, 'nodes': [{}, {}, {}, "
	"{}]},"
	" 'tiers': {'fast_nodes': [0], 'slow_nodes': [1], 'closed_nodes': [2], 'fast_held': true,"
	"  'slow_held': true, 'swap_bytes': 1, 'drives': [{}]}}";
static const char cell_text[] = "{'fast_bytes': 1000000000, 'slow_bytes': 1000000000, 'cpus': 4,"
				" 'spec': {'bytes': 800000000, 'threads': 4}}";
static const char trial_text[] =
	"{'tiers': {'fast_bytes': 1e9, 'slow_bytes': 1e9}, 'knobs': {}, 'warmup': {}}";
static const char after_text[] = "{'fast_bytes': 1e9, 'slow_bytes': 1e9}";
static const char reading_text[] =
	"{'time_ns': 0, 'work': {'run_ns': 0, 'moved_down_bytes': 0, 'moved_up_bytes': 0},"
	" 'vmstat': {'zswpout': 0, 'pswpout': 0, 'pswpin': 0, 'pgdemote_kswapd': 0,"
	"  'pgpromote_success': 0, 'pgmigrate_success': 0, 'compact_isolated': 0, "
	"'numa_pages_migrated': 0, 'thp_swpout_fallback': 0},"
	" 'tasks': {'all_ns': 0, 'own_ns': 0, 'kernel_ns': 0, 'time_ns': 0}, 'tlb': {'throttles': "
	"0},"
	" 'block': {'write_bytes': 0}, 'cgroup': {'write_bytes': 0},"
	" 'nvme': {'drives': 1, 'data_units_written': 0, 'block_write_bytes': 0},"
	" 'swaps': {'other_used_bytes': 5e9, 'used_bytes': 0, 'size_bytes': 100},"
	" 'residency': {'bytes': 8e8, 'sampled': 1000, 'swapped': 0, 'untouched': 0, 'unknown': 0,"
	"  'nodes': {'0': 1000}}}";

struct sample_record {
	struct manifest manifest;
	struct trial trial;
};

static void sample_free(struct sample_record *record)
{
	manifest_free(&record->manifest);
	trial_free(&record->trial);
}

static json_t *patched(const char *text, const json_t *patch, const char *part)
{
	json_t *json = parse_json(text);

	json_object_update_recursive(json, doc_get(patch, part));
	return json;
}

/*
 * `members` may change the 'manifest', the 'cell', the 'trial', the sizes 'after' it, and its
 * readings at 'start', 'begin' and 'end'. With a stored 'acted' it is reviewed, not first judged.
 */
static struct sample_record judged(const char *members)
{
	static const char *const edges[] = { "start", "begin", "end" };
	auto_free char *text = xasprintf("{%s}", members);
	auto_json json_t *patch = parse_json(text);
	auto_json json_t *manifest = patched(manifest_text, patch, "manifest");
	auto_json json_t *trial = patched(trial_text, patch, "trial");
	struct sample_record record;

	json_array_append_new(doc_array(manifest, "cells"), patched(cell_text, patch, "cell"));
	json_object_set_new(trial, "tiers_after", patched(after_text, patch, "after"));
	for_each(edge, edges, ARRAY_SIZE(edges))
		json_object_set_new(doc_object(trial, "readings"), *edge,
		                    patched(reading_text, patch, *edge));
	schema_read(&manifest_schema, manifest, &record.manifest);
	schema_read(&trial_schema, trial, &record.trial);
	record.trial.is_judged = doc_get(trial, "acted");
	if (record.trial.is_judged)
		validity_review(&record.manifest, &record.trial);
	else
		validity_judge(&record.manifest, &record.trial);
	return record;
}

static void assert_valid(const char *members)
{
	CLEANUP(sample_free) struct sample_record record = judged(members);

	assert_string_equal(record.trial.reason ?: "", "");
	assert_int_equal(record.trial.status, TRIAL_VALID);
}

static void assert_invalid(const char *members, const char *reason)
{
	CLEANUP(sample_free) struct sample_record record = judged(members);

	assert_contains(record.trial.reason ?: "", reason);
	assert_int_equal(record.trial.status, TRIAL_INVALID);
}

static bool raises(enum flag_kind kind, const char *members)
{
	CLEANUP(sample_free) struct sample_record record = judged(members);

	assert_int_equal(record.trial.status, TRIAL_VALID);
	return flags_text(&record.trial.flags, kind);
}

static bool acted(const char *members)
{
	CLEANUP(sample_free) struct sample_record record = judged(members);

	return record.trial.acted;
}

#define PAGES(nodes) "'end': {'residency': {'nodes': {" nodes "}}}"
#define FAST_ONLY "'cell': {'placement': 'fast'}, "
#define NOT_HELD "'tiers': {'fast_held': false, 'slow_held': false}"

TEST(a_sound_trial_is_valid_and_unflagged)
{
	CLEANUP(sample_free) struct sample_record record = judged("");

	assert_int_equal(record.trial.status, TRIAL_VALID);
	assert_int_equal(record.trial.flags.count, 0);
	assert_true(record.trial.is_judged);
}

TEST(tiers_must_have_their_sizes)
{
	assert_valid("'trial': {'tiers': {'fast_bytes': 1.029e9, 'slow_bytes': 0.971e9}}");
	assert_invalid("'trial': {'tiers': {'fast_bytes': 1.031e9}}", "the fast tier had 983 MiB");
	assert_invalid("'trial': {'tiers': {'slow_bytes': 0.969e9}}", "the slow tier had");
	assert_valid("'trial': {'tiers': {'pool_bytes': 1e8}}");
	assert_valid("'cell': {'pool_bytes': 1000000}, 'trial': {'tiers': {'pool_bytes': 7.2e6}}");
	assert_invalid("'cell': {'pool_bytes': 1000000}, 'trial': {'tiers': {'pool_bytes': 7.4e6}}",
	               "the pool tier had");

	assert_valid("'after': {'fast_bytes': 0.51e9}");
	assert_invalid("'after': {'fast_bytes': 0.49e9}", "other programs took 486 MiB");
	assert_invalid("'after': {'fast_bytes': 1.3e9, 'slow_bytes': 1.3e9}", "released");
	assert_true(raises(FLAG_TIER_DRIFT, "'after': {'fast_bytes': 1.8e9, 'slow_bytes': 0.2e9}"));
	assert_true(raises(FLAG_TIER_DRIFT, "'after': {'slow_bytes': 0.89e9}"));
	assert_false(raises(FLAG_TIER_DRIFT, "'after': {'slow_bytes': 0.91e9}"));
}

TEST(pages_must_be_where_they_were_placed)
{
	assert_valid(FAST_ONLY PAGES("'0': 981, '1': 19"));
	assert_invalid(FAST_ONLY PAGES("'0': 979, '1': 21"),
	               "only 97.9% of the pages were in the fast");
	assert_invalid(FAST_ONLY "'begin': {'residency': {'nodes': {'0': 0, '1': 1000}}}",
	               "only 0");
	assert_invalid("'cell': {'placement': 'slow'}", "were in the slow tier");
	assert_invalid(FAST_ONLY "'end': {'residency': null}", "could not be verified");
	assert_valid(FAST_ONLY "'trial': {'knobs': {'demotion_enabled': 'true'}}, " PAGES(
		"'0': 500, '1': 500"));
	assert_valid(FAST_ONLY
	             "'manifest': {'platform': {'knobs': {'demotion_enabled': 'true'}}}, " PAGES(
			     "'0': 500, '1': 500"));
	assert_invalid("'cell': {'placement': 'interleave', 'weights': '5:1'}",
	               "weights call for 16.7%");

	assert_valid("'cell': {'pair': {'memory_node': 0}}, " PAGES("'0': 981"));
	assert_invalid("'cell': {'pair': {'memory_node': 0}}, " PAGES("'0': 979"), "on node 0");
	assert_invalid("'cell': {'pair': {}}, 'end': {'residency': null}", "could not be verified");
}

TEST(pages_must_stay_within_the_run)
{
	assert_valid(PAGES("'0': 981, '3': 19"));
	assert_invalid(PAGES("'0': 979, '3': 21"), "2.10% of the pages were on nodes outside");
	assert_valid("'manifest': {'confined': false, " NOT_HELD "}, " PAGES("'0': 0, '3': 1000"));
	assert_invalid("'manifest': {" NOT_HELD "}, " PAGES("'0': 0, '3': 1000"),
	               "outside the run");
	assert_false(raises(FLAG_LEAKED, PAGES("'0': 981, '2': 19")));
	assert_true(raises(FLAG_LEAKED, PAGES("'0': 901, '2': 99")));
	assert_invalid(PAGES("'0': 899, '2': 101"), "outside the run");
}

TEST(swap_must_go_to_the_drive_under_test)
{
	assert_valid("'end': {'swaps': {'other_used_bytes': 5.001e9}}");
	assert_invalid("'begin': {'swaps': {'other_used_bytes': 5.0011e9}}", "another swap device");
	/* From Linux 6.15, each of the 100 CPUs may first use up a cluster of 512 pages there. */
	assert_invalid("'manifest': {'platform': {'kernel': '6.15.0'}}, 'end': {'swaps': "
	               "{'other_used_bytes': 5.053e9}}",
	               "another swap device");
	assert_invalid("'manifest': {'platform': {'kernel': '6.14.9'}}, 'end': {'swaps': "
	               "{'other_used_bytes': 5.002e9}}",
	               "another swap device");
	assert_invalid("'end': {'vmstat': {'zswpout': 1}}", "zswap");
	assert_valid(
		"'end': {'vmstat': {'zswpout': 1}}, 'trial': {'knobs': {'zswap_enabled': 'Y'}}");
	assert_valid("'manifest': {'tiers': {'swap_bytes': 0}},"
	             " 'end': {'residency': {'swapped': 1}, 'vmstat': {'zswpout': 1}}");
	assert_invalid("'manifest': {'tiers': {'swap_bytes': 0}},"
	               " 'end': {'residency': {'swapped': 1}, 'vmstat': {'pswpout': 1}}",
	               "the machine's own swap");
}

TEST(the_policy_and_the_worker_have_their_say)
{
	assert_valid("'cell': {'asked_knobs': {'demotion_enabled': 'y'}},"
	             " 'trial': {'knobs': {'demotion_enabled': 'true'}}");
	assert_invalid("'cell': {'asked_knobs': {'demotion_enabled': 'y'}},"
	               " 'trial': {'knobs': {'demotion_enabled': 'false'}}",
	               "the policy is not in force");
	assert_invalid("'trial': {'worker': {'invalid': 'it said so'}}", "it said so");
	assert_true(raises(FLAG_CACHED, "'trial': {'worker': {'flags': {'cached': 'small'}}}"));
}

#define WRITES(block, smart, swap, own)                                                            \
	"'end': {'block': {'write_bytes': " block "}, 'nvme': {'data_units_written': " smart       \
	", 'block_write_bytes': " block "},"                                                       \
	" 'vmstat': {'pswpout': " swap "}, 'cgroup': {'write_bytes': " own "}}"
#define MOVES(all, demoted)                                                                        \
	"'end': {'vmstat': {'pgmigrate_success': " all ", 'pgdemote_kswapd': " demoted "}}"
#define OTHER_CPU(ns) "'end': {'time_ns': 1e9, 'tasks': {'time_ns': 1e9, 'all_ns': " ns "}}"
#define BEHIND(ns) "'trial': {'behind_ns': " ns "}, 'end': {'work': {'run_ns': 1000}}"
#define HUGE_PAGES(bytes)                                                                          \
	"'cell': {'spec': {'huge_pages': 'yes'}}, 'trial': {'worker': {'huge_page_bytes': " bytes  \
	"}}"
#define SWAPPED_IN(pages)                                                                          \
	"'begin': {'vmstat': {'pswpin': " pages "}, 'residency': {'swapped': 10}},"                \
	" 'end': {'vmstat': {'pswpin': 1e6}}"
#define DEMOTING(all, compacted)                                                                   \
	"'trial': {'knobs': {'demotion_enabled': 'true'}}, 'end': {'vmstat': {'pgdemote_kswapd': " \
	"1e5, 'pgmigrate_success': " all ", 'compact_isolated': " compacted "}}"
/* A tier of 1 GB from a node of that many bytes, whose watermarks are 0.02% of it apart. */
#define CUT_FROM(bytes)                                                                            \
	"'manifest': {'tiers': {'watermark_scale_factor': 1}, 'platform': {'nodes': [{'id': 0, "   \
	"'bytes': " bytes "}, {'id': 1}]}}"
#define SPILLED(kernel, bytes)                                                                     \
	"'manifest': {'platform': {'kernel': '" kernel                                             \
	"'}}, 'end': {'swaps': {'other_used_bytes': " bytes "}}"
#define SPLIT(count)                                                                               \
	"'cell': {'spec': {'huge_pages': 'system'}}, 'end': {'vmstat': "                           \
	"{'thp_swpout_fallback': " count "}}"
#define PROMOTING "'trial': {'knobs': {'numa_balancing': '2'}}"

TEST(each_flag_has_its_limit)
{
	static const struct {
		enum flag_kind kind;
		const char *within, *beyond;
	} cases[] = {
		{ FLAG_OTHER_WRITES, WRITES("1024e6", "2000", "975e3", "1e9"),
		  WRITES("1024e6", "2000", "970e3", "1e9") },
		{ FLAG_OTHER_WRITES, WRITES("4.1e6", "8", "0", "0"),
		  WRITES("4.3e6", "8", "0", "0") },
		{ FLAG_SMART_DISAGREES, WRITES("1024e6", "1895", "1024e3", "1e9"),
		  WRITES("1024e6", "1890", "1024e3", "1e9") },
		{ FLAG_UNCOUNTED_DEMOTION, DEMOTING("104e3", "0"), DEMOTING("106e3", "0") },
		{ FLAG_UNCOUNTED_DEMOTION, DEMOTING("150e3", "46e3"), DEMOTING("150e3", "44e3") },
		{ FLAG_WIDE_WATERMARKS, CUT_FROM("99e9"), CUT_FROM("101e9") },
		{ FLAG_SPILLED, SPILLED("6.15.0", "5.001e9"), SPILLED("6.15.0", "5.05e9") },
		{ FLAG_HUGE_PAGES_SPLIT, SPLIT("0"), SPLIT("1") },
		{ FLAG_DRIVE_STALLED, "", "'trial': {'drive_stalls': 1}" },
		{ FLAG_OTHER_SWAP, WRITES("1e9", "2000", "1e6", "0.81e9"),
		  WRITES("1e9", "2000", "1e6", "0.79e9") },
		{ FLAG_OTHER_MIGRATION, MOVES("119e3", "100e3"), MOVES("121e3", "100e3") },
		{ FLAG_OTHER_MIGRATION, MOVES("4100", "0"), MOVES("4300", "0") },
		{ FLAG_SWAP_HALF_FULL, "'end': {'swaps': {'used_bytes': 50}}",
		  "'end': {'swaps': {'used_bytes': 51}}" },
		{ FLAG_BUSY, OTHER_CPU("1.9e9"), OTHER_CPU("2.1e9") },
		{ FLAG_BUSY, "'manifest': {'platform': {'cpus': 2}}, " OTHER_CPU("0.24e9"),
		  "'manifest': {'platform': {'cpus': 2}}, " OTHER_CPU("0.26e9") },
		{ FLAG_BEHIND, BEHIND("50"), BEHIND("51") },
		{ FLAG_FEW_HUGE_PAGES, HUGE_PAGES("4e8"), HUGE_PAGES("3.9e8") },
		{ FLAG_SHARED_CPUS, "", "'cell': {'cpus': 3}" },
		{ FLAG_SAMPLING_THROTTLED, "", "'end': {'tlb': {'throttles': 1}}" },
		{ FLAG_NO_PROMOTION, "'trial': {'knobs': {'numa_balancing': '1'}}", PROMOTING },
		{ FLAG_NO_PROMOTION, PROMOTING ", 'end': {'vmstat': {'pgpromote_success': 1}}",
		  PROMOTING },
		{ FLAG_UNSETTLED, "'trial': {'warmup': {'settled': true}}",
		  "'trial': {'warmup': {'settled': false}}" },
		{ FLAG_UNSETTLED, "'trial': {'drifted': false}", "'trial': {'drifted': true}" },
		{ FLAG_UNSETTLED, SWAPPED_IN("8000"), SWAPPED_IN("7999") },
	};

	for_each(each, cases, ARRAY_SIZE(cases)) {
		if (raises(each->kind, each->within))
			fail_msg("flagged: %s", each->within);
		if (!raises(each->kind, each->beyond))
			fail_msg("not flagged: %s", each->beyond);
	}
}

#define SWAPPED_OUT "'end': {'vmstat': {'pswpout': 1}}"
#define WITH_DEMOTION "'trial': {'knobs': {'demotion_enabled': 'true'}}, "

TEST(a_policy_acted_if_it_did_what_it_is_for)
{
	assert_false(acted(""));
	assert_true(acted(SWAPPED_OUT));
	assert_true(acted("'cell': {'placement': 'fast'}"));
	assert_false(acted(WITH_DEMOTION SWAPPED_OUT));
	assert_false(acted(PROMOTING ", " SWAPPED_OUT));
	assert_true(acted(WITH_DEMOTION MOVES("1", "1")));
	assert_false(acted("'cell': {'controllers': {'tmo': {}}}, " SWAPPED_OUT));
}

#define STORED_VALID "'trial': {'status': 'valid', 'acted': true, 'flags': {'shared_cpus': 'then'}}"
#define STORED_INVALID "'trial': {'status': 'invalid', 'reason': 'as stored', 'acted': true}"
#define EARLY "'manifest': {'confined': null, " NOT_HELD "}, "

TEST(a_stored_verdict_gives_way_to_the_readings)
{
	assert_invalid(STORED_VALID ", 'after': {'fast_bytes': 0}", "the tier sizes changed");
	assert_valid(STORED_INVALID);
	assert_invalid(STORED_INVALID ", 'end': {'vmstat': {'zswpout': 1}}", "zswap");
	assert_false(raises(FLAG_SHARED_CPUS, STORED_VALID));
	assert_false(acted(STORED_VALID));
	/* A run that holds its tiers was confined, even if its record does not say so. */
	assert_invalid("'manifest': {'confined': null}, " STORED_VALID ", " PAGES("'0': 0"),
	               "outside");
	assert_valid(EARLY STORED_INVALID);
}

TEST(a_stored_verdict_stands_without_them)
{
	assert_valid(EARLY STORED_VALID ", " PAGES("'0': 0, '3': 1000"));
	assert_invalid(EARLY STORED_INVALID ", " PAGES("'0': 0, '3': 1000"), "as stored");
	assert_valid(FAST_ONLY STORED_VALID ", 'end': {'residency': null}");
	assert_invalid(STORED_INVALID ", 'end': {'residency': null}", "as stored");
	assert_invalid(STORED_INVALID ", 'after': {'slow_bytes': null}", "as stored");
	assert_invalid(STORED_INVALID ", 'start': {'swaps': null}", "as stored");
	assert_invalid(STORED_INVALID ", 'end': {'vmstat': null}", "as stored");
	assert_true(raises(FLAG_SHARED_CPUS, STORED_VALID ", 'cell': {'cpus': null}"));
	assert_true(acted(STORED_VALID ", 'end': {'vmstat': {'pswpout': null}}"));
}

RUN_TESTS(cmocka_unit_test(a_sound_trial_is_valid_and_unflagged),
          cmocka_unit_test(tiers_must_have_their_sizes),
          cmocka_unit_test(pages_must_be_where_they_were_placed),
          cmocka_unit_test(pages_must_stay_within_the_run),
          cmocka_unit_test(swap_must_go_to_the_drive_under_test),
          cmocka_unit_test(the_policy_and_the_worker_have_their_say),
          cmocka_unit_test(each_flag_has_its_limit),
          cmocka_unit_test(a_policy_acted_if_it_did_what_it_is_for),
          cmocka_unit_test(a_stored_verdict_gives_way_to_the_readings),
          cmocka_unit_test(a_stored_verdict_stands_without_them))
