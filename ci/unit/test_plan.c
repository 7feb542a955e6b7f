/* Plans and verdicts for a machine far larger than any that the tests run on. */
#include "ci/unit/support.h"
#include "run/plan/planner.h"
#include "workloads/types.h"

/* Two sockets of 64 two-thread cores, 1.5 TB of DRAM, 512 GB of CXL, a GPU; no node 0. */
static const struct node big_nodes[] = {
	{ 1, 4, 0, true, NODE_DRAM, 768 * GIB, 700 * GIB, 110, 300e9 },
	{ 2, 4, 1, true, NODE_DRAM, 768 * GIB, 700 * GIB, 110, 300e9 },
	{ 5, 22, 1, false, NODE_UNKNOWN, 256 * GIB, 250 * GIB, 250, 60e9 },
	{ 6, 22, 0, false, NODE_UNKNOWN, 256 * GIB, 250 * GIB, 250, 60e9 },
	{ 250, 40, 0, false, NODE_GPU, 80 * GIB, 80 * GIB, NAN, NAN },
};

struct bench {
	struct node nodes[ARRAY_SIZE(big_nodes)];
	struct cpu cpus[256];
	struct machine machine;
	struct profile profile;
	struct plan plan;
	struct error err;
};

static void bench_init(struct bench *bench)
{
	memcpy(bench->nodes, big_nodes, sizeof(big_nodes));
	for (int i = 0; i < 256; i++)
		bench->cpus[i] = (struct cpu){ i / 2 + i % 2 * 128, i / 128, 1 + i / 128, i % 2 };
	bench->machine = (struct machine){
		.root = "/nonexistent",
		.topology = { bench->nodes, ARRAY_SIZE(big_nodes), bench->cpus, 256, 4096 },
		.privileged = true,
		.weighted_interleave = true,
		.knobs = parse_json("{'demotion_enabled': 'false', 'numa_balancing': '1'}"),
	};
}

static void bench_free(struct bench *bench)
{
	plan_free(&bench->plan);
	profile_free(&bench->profile);
	json_decref(bench->machine.knobs);
}

#define BENCH(name)                                                                                \
	CLEANUP(bench_free) struct bench name = { 0 };                                             \
	bench_init(&(name))

static int plan(struct bench *bench, const char *profile, const char *sets)
{
	auto_words struct words list = { 0 };

	if (*sets)
		words_split(&list, sets, ' ');
	assert_ok(profile_load(&bench->profile,
	                       &(struct profile_request){ profile, &list, false, workload_types },
	                       &bench->err));
	return plan_make(&bench->plan,
	                 &(struct plan_request){ &bench->profile, &bench->machine, "/ssd" },
	                 &bench->err);
}

static void assert_nodes(hwloc_const_bitmap_t nodes, const char *expected)
{
	auto_free char *text = idset_text(nodes);

	assert_string_equal(text, expected);
}

TEST(meltdown_takes_one_socket_and_tens_of_gib)
{
	BENCH(b);

	assert_ok(plan(&b, "meltdown", ""));
	assert_nodes(b.plan.nodes.of[TIER_FAST], "2");
	assert_nodes(b.plan.nodes.of[TIER_SLOW], "5");
	assert_nodes(b.plan.nodes.other_slow, "6");
	assert_true(b.plan.closes_other_slow);
	assert_int_equal(b.plan.cells[0].bytes[TIER_FAST], 16 * GIB);
	assert_near((double)b.plan.cells[0].spec.bytes, 1.35 * 26 * GIB, 512);
	assert_near((double)b.plan.swap_bytes, 2.5 * 1.35 * 26 * GIB, MIB);
	assert_int_equal(b.plan.cells[0].spec.threads, 64);
	for (int i = 0; i < 128; i++)
		assert_int_equal(b.plan.nodes.cpus[i], i < 64 ? 64 + i : 128 + i);
}

TEST(quick_takes_the_machine_as_it_is)
{
	BENCH(b);

	assert_ok(plan(&b, "quick", ""));
	assert_false(b.plan.changes_system);
	assert_nodes(b.plan.nodes.of[TIER_FAST], "1-2");
	assert_nodes(b.plan.nodes.of[TIER_SLOW], "5-6");
}

TEST(trials_interleave_within_each_tier_size)
{
	static const size_t order[] = { 0, 1, 1, 0, 2, 3, 3, 2 };
	BENCH(b);

	assert_ok(plan(
		&b, "meltdown",
		"run.policies=demote,tpp run.trials=2 sweep.tiers.fast=8G,4G tiers.slow_nodes=6"));
	assert_nodes(b.plan.nodes.of[TIER_FAST], "1");
	assert_int_equal(b.plan.trial_count, ARRAY_SIZE(order));
	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		assert_int_equal(b.plan.trials[i].cell, order[i]);
	assert_int_equal(b.plan.cells[2].bytes[TIER_FAST], 4 * GIB);
}

TEST(placements_are_skipped_if_they_do_not_fit)
{
	BENCH(b);

	assert_ok(plan(&b, "meltdown",
	               "run.policies=fast-only,slow-only,interleave workload.size=12G"));
	assert_null(b.plan.cells[0].skip_reason);
	assert_contains(b.plan.cells[1].skip_reason, "do not fit in the slow tier");
	assert_int_equal(b.plan.cells[2].mechanisms.fast_weight, 5);
	assert_int_equal(b.plan.cells[2].mechanisms.slow_weight, 1);
	assert_false(b.plan.closes_other_slow);
}

TEST(policies_compose_and_own_keys_beat_a_bases)
{
	BENCH(b);

	assert_ok(plan(&b, "meltdown",
	               "run.policies=tmo+tpp+throttled,demote+throttled,throttled,tmo"));
	for (size_t i = 0; i < 4; i++) {
		const struct policy *policy = &b.profile.cells[i].policy;
		auto_json json_t *controllers = policy_controllers(policy);

		assert_int_equal(policy_promotes(policy), i == 0 || i == 2);
		assert_int_equal(plan_cell_demotes(&b.plan, &b.plan.cells[i]), i != 3);
		assert_int_equal(doc_get(controllers, "tmo") != NULL, i == 0 || i == 3);
		assert_int_equal(doc_get(controllers, "throttle") != NULL, i != 3);
	}
	assert_contains(b.plan.cells[3].skip_reason, "memory controller");
}

TEST(a_card_in_drams_tier_cannot_demote)
{
	BENCH(b);

	b.nodes[2].tier = b.nodes[3].tier = 4;
	assert_ok(plan(&b, "meltdown", ""));
	assert_null(b.plan.cells[0].skip_reason);
	assert_contains(b.plan.cells[2].skip_reason,
	                "does not rank the slow nodes in a lower tier");
}

TEST(memory_without_cpus_is_not_slow_without_evidence)
{
	BENCH(b);

	b.nodes[2].tier = b.nodes[3].tier = 4;
	b.nodes[2].latency_ns = b.nodes[3].latency_ns = NAN;
	assert_int_equal(plan(&b, "meltdown", ""), PLAN_NEEDS_TIERS);
}

TEST(threads_take_the_l3_caches_of_a_socket_in_turn)
{
	BENCH(bench);

	for (int i = 0; i < 256; i++)
		bench.cpus[i].cache = i / 16;
	assert_ok(plan(&bench, "meltdown", "tiers.slow_nodes=6"));
	assert_int_equal(bench.plan.nodes.core_count, 64);
	for (int thread = 0; thread < 64; thread++)
		assert_int_equal(bench.plan.nodes.cpus[thread], thread % 8 * 8 + thread / 8);
}

RUN_TESTS(cmocka_unit_test(threads_take_the_l3_caches_of_a_socket_in_turn),
          cmocka_unit_test(meltdown_takes_one_socket_and_tens_of_gib),
          cmocka_unit_test(quick_takes_the_machine_as_it_is),
          cmocka_unit_test(trials_interleave_within_each_tier_size),
          cmocka_unit_test(placements_are_skipped_if_they_do_not_fit),
          cmocka_unit_test(policies_compose_and_own_keys_beat_a_bases),
          cmocka_unit_test(a_card_in_drams_tier_cannot_demote),
          cmocka_unit_test(memory_without_cpus_is_not_slow_without_evidence))
