/* Seeded properties of the parsers for profiles, kernel files and result records. */
#include <ctype.h>
#include <inttypes.h>

#include "base/file.h"
#include "base/random.h"
#include "ci/fuzz/targets.h"
#include "ci/unit/support.h"
#include "collectors/collectors.h"
#include "model/profile/profile.h"
#include "model/record/record.h"
#include "sys/idset.h"
#include "workloads/types.h"

struct dice {
	uint64_t seed, throws;
};

static uint64_t roll(struct dice *dice, uint64_t sides)
{
	return random_below(random_at(dice->seed, dice->throws++), sides);
}

#define PICK(dice, ...)                                                                            \
	((const char *[]){ __VA_ARGS__ })[roll(dice, ARRAY_SIZE(((const char *[]){ __VA_ARGS__ })))]

static char *in_any_case(struct dice *dice, const char *text)
{
	char *copy = xstrdup(text);

	for (char *c = copy; *c; c++)
		*c = (char)(roll(dice, 2) ? toupper(*c) : tolower(*c));
	return copy;
}

/* A section's header if there is no value. Paths and names keep their case. */
static void write_line(struct dice *dice, char **text, const char *key, const char *value,
                       bool is_keyword)
{
	auto_free char *name = in_any_case(dice, key);
	auto_free char *word = value && is_keyword ? in_any_case(dice, value) : NULL;
	const char *quote = PICK(dice, "", "", "\"", "'");

	text_append(text, "", "%s", PICK(dice, "", "", "; a = b\n", "\r\n", "  # [x]\n"));
	text_append(text, "", "%s", PICK(dice, "", "  ", "\t"));
	if (value)
		text_append(text, "", "%s%s%s%s%s", name, PICK(dice, "=", " = ", "\t=  ", ": "),
		            quote, word ?: value, quote);
	else
		text_append(text, "", "[%s]", name);
	text_append(text, "", "%s", PICK(dice, "", " ", " ; it's so", "\t# 5%"));
	text_append(text, "", "%s", PICK(dice, "\n", "\r\n"));
}

TREE_TEST(a_profile_means_the_same_however_it_is_typed)
{
	auto_free char *path = xasprintf("%s/p.ini", (char *)*state);

	for (uint64_t seed = 0; seed < 300; seed++) {
		struct dice dice = { seed };
		auto_free char *text = xstrdup(PICK(&dice, "", "\xef\xbb\xbf"));
		CLEANUP(profile_free) struct profile profile = { 0 };
		struct error err;

		write_line(&dice, &text, "run", NULL, false);
		write_line(&dice, &text, "policies", PICK(&dice, "tpp,demote", "tpp ,  demote"),
		           true);
		write_line(&dice, &text, "duration",
		           PICK(&dice, "2m", "120", "120s", "2 min", "120 seconds"), true);
		write_line(&dice, &text, "warmup", "auto", true);
		write_line(&dice, &text, "write_budget", PICK(&dice, "1.5T", "1536 GiB", "1.5 TiB"),
		           true);
		write_line(&dice, &text, "tiers", NULL, false);
		write_line(&dice, &text, "fast", PICK(&dice, "4G", "4 GiB", "4096M", "4294967296"),
		           true);
		write_line(&dice, &text, "slow", PICK(&dice, "50%", "50 %", "50.0%"), true);
		write_line(&dice, &text, "swap", PICK(&dice, "4gb", "4000 MB"), true);
		write_line(&dice, &text, "ssd", "/mnt/My Disk#2", false);
		tree_write(*state, "/p.ini", "%s", text);
		if (profile_load(&profile,
		                 &(struct profile_request){ path, NULL, false, workload_types },
		                 &err) < 0)
			fail_msg("%s: %s in\n%s", err.where, err.what, text);

		assert_int_equal(profile.cell_count, 2);
		assert_true(policy_promotes(&profile.cells[0].policy));
		assert_int_equal(profile.run.duration_ns, 120000000000);
		assert_int_equal(profile.run.warmup_ns, OPTION_AUTO);
		assert_int_equal(profile.run.write_budget_bytes, 1536 * GIB);
		assert_int_equal(profile.cells[0].tiers.of[TIER_FAST].size.bytes, 4 * GIB);
		assert_near(profile.cells[0].tiers.of[TIER_SLOW].size.share, 0.5, 0);
		assert_int_equal(profile.cells[0].tiers.swap.bytes, 4000000000);
		assert_string_equal(profile.cells[0].tiers.ssd, "/mnt/My Disk#2");
	}
}

TREE_TEST(shootdowns_add_up_at_any_cpu_count_and_across_wraps)
{
	const struct collector_target target = { .root = *state };

	for (uint64_t seed = 0; seed < 12; seed++) {
		struct dice dice = { seed };
		size_t cpus = seed ? 1 + roll(&dice, 600) : 8192;
		auto_free uint32_t *counts = xcalloc(cpus, sizeof(*counts));
		auto_free void *own = xcalloc(1, interrupts_collector.state_size);
		uint64_t total = 0;

		for (int reading = 0; reading < 4; reading++) {
			auto_words struct words columns = { 0 };
			auto_json json_t *out = json_object();
			auto_free char *row = NULL;
			struct error err;

			for (size_t cpu = 0; cpu < cpus; cpu++) {
				uint32_t more = (uint32_t)roll(&dice, UINT32_MAX);

				total += more;
				words_add(&columns, "%10" PRIu32, counts[cpu] += more);
			}
			row = words_join(&columns, " ");
			tree_write(*state, "/proc/interrupts",
			           "CAL:%s Function\nTLB:%s   TLB shootdowns\n", row, row);
			assert_ok(interrupts_collector.read(own, &target, READING_EDGE, out, &err));
			assert_int_equal(doc_count(out, "tlb"), total);
		}
		interrupts_collector.detach(own);
	}
}

TEST(a_cpu_list_and_its_mask_are_the_same_set)
{
	for (uint64_t seed = 0; seed < 200; seed++) {
		struct dice dice = { seed };
		auto_bitmap hwloc_bitmap_t set = idset_new();
		auto_bitmap hwloc_bitmap_t from_list = idset_new();
		auto_bitmap hwloc_bitmap_t from_mask = idset_new();
		auto_free char *list = NULL;
		auto_free char *mask = NULL;

		for (uint64_t words = 1 + roll(&dice, 40); words-- > 0;) {
			uint64_t bits = roll(&dice, 3) ? roll(&dice, UINT32_MAX) : 0;

			text_append(&mask, ",", "%08" PRIx64, bits);
			for (uint64_t bit = 0; bit < 32; bit++)
				if (bits >> bit & 1)
					idset_add(set, (int)(32 * words + bit));
		}
		list = idset_text(set);
		assert_true(idset_parse(from_list, list) && idset_parse_mask(from_mask, mask));
		assert_true(hwloc_bitmap_isequal(set, from_list) &&
		            hwloc_bitmap_isequal(set, from_mask));
	}
}

TREE_TEST(a_record_cut_anywhere_keeps_its_whole_lines_and_can_go_on)
{
	const char *lines =
		"{\"cell\":0,\"trial\":0,\"reason\":\"}\\n\"}\n{\"cell\":0,\"trial\":1,\"a\":{}}\n";
	size_t first = strcspn(lines, "\n"), length = strlen(lines);
	const struct trial next = { .cell = 0, .number = 2 };

	tree_write(*state, "/manifest.json", "{\"format\": 1, \"cells\": [{}]}");
	for (size_t cut = 0; cut <= length; cut++) {
		CLEANUP(record_free) struct record torn = { 0 };
		CLEANUP(record_free) struct record mended = { 0 };
		size_t whole = (size_t)(cut >= first) + (cut >= length - 1);
		struct error err;

		tree_write(*state, "/trials.jsonl", "%.*s", (int)cut, lines);
		assert_ok(record_open(&torn, *state, &err));
		assert_int_equal(torn.trial_count, whole);
		assert_ok(record_reopen(*state, &torn.manifest, &err));
		assert_ok(record_add_trial(*state, &next, "", &err));
		assert_ok(record_open(&mended, *state, &err));
		assert_int_equal(mended.trial_count, whole + 1);
	}
}

/* Mostly, a value becomes an awkward one, so that the text still gets past the syntax. */
static char *mutate(struct dice *dice, const char *text)
{
	size_t at = roll(dice, strlen(text) + 1), length = roll(dice, 8);

	if (roll(dice, 4)) {
		at += strcspn(text + at, "0123456789");
		length = strspn(text + at, "0123456789.");
	}
	length = MIN(length, strlen(text + at));
	return xasprintf("%.*s%s%s", (int)at, text,
	                 PICK(dice, "0", "1", "-1", "2", "1e300", "4294967296",
	                      "9223372036854775807", "0.5", "null", "[]", "{}", "\"<blink>\"", "",
	                      "\n", "\xff", ","),
	                 text + at + length);
}

static void survive_mutations(const char *folder, const char *seed_file,
                              bool (*target)(const char *, const char *), uint64_t rounds)
{
	auto_free char *seed = NULL;
	uint64_t accepted = 0;
	struct error err;

	assert_ok(file_read(seed_file, MIB, &seed, &err));
	assert_true(target(folder, seed));
	for (uint64_t round = 0; round < rounds; round++) {
		struct dice dice = { round };
		auto_free char *once = mutate(&dice, seed);
		auto_free char *twice = mutate(&dice, once);

		accepted += target(folder, round % 2 ? twice : once);
	}
	assert_in_range(accepted, rounds / 50, rounds - 1);
}

TREE_TEST(a_changed_profile_is_planned_or_refused)
{
	survive_mutations(*state, "ci/fuzz/seeds/profile/everything.ini", fuzz_profile, 1000);
}

TREE_TEST(changed_kernel_files_are_examined)
{
	survive_mutations(*state, "ci/fuzz/seeds/kernel/tiered", fuzz_kernel, 200);
}

TREE_TEST(a_changed_record_is_reported_or_refused)
{
	survive_mutations(*state, "ci/fuzz/seeds/record/small", fuzz_record, 200);
}

TREE_TEST(a_changed_log_is_counted_or_refused)
{
	survive_mutations(*state, "ci/fuzz/seeds/log/clicks.csv", fuzz_log, 500);
	survive_mutations(*state, "ci/fuzz/seeds/log/trace.csv", fuzz_log, 500);
	survive_mutations(*state, "ci/fuzz/seeds/log/keys.csv", fuzz_log, 300);
	survive_mutations(*state, "ci/fuzz/seeds/log/lists.csv", fuzz_log, 300);
}

RUN_TESTS(WITH_TREE(a_changed_log_is_counted_or_refused),
          WITH_TREE(a_profile_means_the_same_however_it_is_typed),
          WITH_TREE(shootdowns_add_up_at_any_cpu_count_and_across_wraps),
          cmocka_unit_test(a_cpu_list_and_its_mask_are_the_same_set),
          WITH_TREE(a_record_cut_anywhere_keeps_its_whole_lines_and_can_go_on),
          WITH_TREE(a_changed_profile_is_planned_or_refused),
          WITH_TREE(changed_kernel_files_are_examined),
          WITH_TREE(a_changed_record_is_reported_or_refused))
