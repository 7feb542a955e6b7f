#include "base/random.h"
#include "ci/unit/support.h"
#include "workloads/embedding/spec.h"
#include "workloads/streams/locality.h"
#include "workloads/streams/zipf.h"
#include "workloads/types.h"

static int resolve(const char *keys, struct embedding_spec *spec, struct error *err)
{
	auto_free char *text = xasprintf("[w]\n%s", keys);
	auto_settings struct settings file = { 0 };
	auto_settings struct settings settings = { 0 };
	CLEANUP(workload_spec_free) struct workload_spec resolved = { 0 };

	assert_ok(settings_parse_ini(&file, "f", text, err));
	settings_merge(&settings, &file, "w");
	TRY(workload_spec_resolve(&embedding_type, &settings,
	                          &(struct workload_context){ 1, GIB, 2 }, &resolved, err));
	embedding_spec_read(spec, &resolved);
	return 0;
}

static void assert_window_matches(const struct embedding_spec *spec, uint64_t window)
{
	const uint64_t lookups = spec->generator.reuse_window;
	CLEANUP(stream_close) struct stream stream = embedding_stream(spec);
	CLEANUP(locality_free) struct locality locality = { .window = lookups };
	struct locality_facts seen;
	struct error err;

	assert_ok(stream_open(&stream, &err));
	assert_ok(locality_add_stream(&locality, &stream, window * lookups, lookups, &err));
	seen = locality_finish(&locality);
	assert_int_equal(seen.lookups, lookups);
	assert_int_equal(spec->generator.reuse_shares.count, REUSE_BINS);
	assert_int_equal(seen.reuse_shares.count, REUSE_BINS);
	for (size_t b = 0; b < spec->generator.reuse_shares.count; b++)
		assert_near(seen.reuse_shares.items[b], spec->generator.reuse_shares.items[b],
		            0.01);
	schema_free(&locality_facts_schema, &seen);
}

TEST(reuse_holds_for_awkward_tables)
{
	static const char *const shapes[] = {
		"size = 10TB",
		"size = 300MiB\ntables = 7\nbag = 3",
		"size = 2GiB\ntables = 100",
		"rows = 3, 10, 63, 1000, 20000, 5M, 40M\nbag = 1, 1, 2, 1, 6, 27, 100",
		"size = 128MiB\nreuse_window = 1.2M\nrows = 8, 4, 4, 2\nbag = 4, 2, 1, 1",
	};

	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++) {
		CLEANUP(embedding_spec_free) struct embedding_spec spec = { 0 };
		auto_free char *keys = xasprintf("distribution = reuse\n%s", shapes[i]);
		struct error err;

		assert_ok(resolve(keys, &spec, &err));
		assert_window_matches(&spec, i * 1000003);
	}
}

TEST(reuse_is_right_or_refused_for_random_shapes)
{
	size_t accepted = 0;

	for (uint64_t round = 0; round < 150; round++) {
		uint64_t key = random_at(5, round);
		CLEANUP(embedding_spec_free)
		struct embedding_spec spec = {
			.generator.seed = round,
			.generator.distribution = DISTRIBUTION_REUSE,
			.generator.reuse_window = 2000 + random_at(key, 0) % 30000,
			.generator.reuse_shares = { xcalloc(REUSE_BINS, sizeof(double)),
			                            REUSE_BINS },
		};
		CLEANUP(stream_close) struct stream stream = embedding_stream(&spec);
		double *shares = spec.generator.reuse_shares.items;
		struct error err;
		double sum = 0;

		for (size_t b = 0; b < 9; b++)
			sum += shares[b] = b == 3 || random_at(key, 1 + b) % 4
			                           ? random_unit(random_at(key, 20 + b))
			                           : 0;
		for (size_t b = 0; b < 9; b++)
			shares[b] /= sum;
		for (uint64_t t = 0; t <= round % 9; t++)
			embedding_spec_add_table(
				&spec,
				1 + (random_at(key, 40 + t) >> (46 + random_at(key, 60 + t) % 9)),
				1 + random_at(key, 80 + t) % 9);
		if (stream_open(&stream, &err) < 0)
			continue;
		accepted++;
		assert_window_matches(&spec, 0);
		assert_window_matches(&spec, round + 1);
	}
	assert_in_range(accepted, 75, 149);
}

TEST(reuse_says_what_is_too_small)
{
	struct embedding_spec spec;
	struct error err;

	assert_int_equal(resolve("distribution = reuse\nsize = 64MiB", &spec, &err), -ENOSPC);
	assert_string_equal(err.where, "f:3");
	assert_contains(err.remedy, "raise size to 295 MiB");
	assert_int_equal(resolve("distribution = reuse\nreuse_window = 20000", &spec, &err),
	                 -EINVAL);
	assert_contains(err.what, "too short");
}

TEST(a_stream_is_the_same_in_any_pieces)
{
	CLEANUP(embedding_spec_free) struct embedding_spec spec = { 0 };
	CLEANUP(stream_close) struct stream stream = { 0 };
	uint64_t whole[1700][3], bag[3];
	struct error err;

	assert_ok(resolve("distribution = reuse\nreuse_window = 1001\nbag = 2, 3\nreuse_shares = "
	                  ".5,0,.5,0,0,0,0,0,0,0,0,0,0,0,0,0,0",
	                  &spec, &err));
	stream = embedding_stream(&spec);
	assert_ok(stream_open(&stream, &err));
	stream_items(&stream, (struct stream_span){ 1, 0, ARRAY_SIZE(whole) }, (uint64_t *)whole);
	for (size_t i = 0; i < ARRAY_SIZE(whole); i++) {
		assert_int_equal(stream_items(&stream, (struct stream_span){ 1, i, 1 }, bag), 3);
		assert_memory_equal(bag, whole[i], sizeof(bag));
	}
}

TEST(zipf_follows_its_law_at_any_alpha)
{
	static const double alphas[] = { 0, 0.3, 0.9, 0.9999, 1, 1.0001, 1.5, 3 };
	enum {
		RANKS = 20,
		DRAWS = 300000
	};

	for (size_t a = 0; a < ARRAY_SIZE(alphas); a++) {
		struct zipf zipf = zipf_make(RANKS, alphas[a]);
		double counts[RANKS] = { 0 }, total = 0, chi_square = 0;

		for (uint64_t i = 0; i < DRAWS; i++)
			counts[zipf_rank(&zipf, random_at(a, i))]++;
		for (int k = 1; k <= RANKS; k++)
			total += pow(k, -alphas[a]);
		for (int k = 1; k <= RANKS; k++) {
			double expected = DRAWS * pow(k, -alphas[a]) / total;

			chi_square += pow(counts[k - 1] - expected, 2) / expected;
		}
		assert_true(chi_square < 50.8); /* p = 0.0001 at 19 degrees of freedom */
	}
}

TEST(zipf_reaches_the_far_end_of_a_huge_table)
{
	const uint64_t size = 20000000000;
	struct zipf zipf = zipf_make(size, 0.5), steep = zipf_make(size, 100);
	double upper = 0;

	for (uint64_t i = 0; i < 100000; i++) {
		upper += zipf_rank(&zipf, random_at(6, i)) >= size / 4;
		assert_int_equal(zipf_rank(&steep, random_at(6, i)), 0);
	}
	assert_near(upper / 100000, 0.5, 0.01);
}

RUN_TESTS(cmocka_unit_test(reuse_holds_for_awkward_tables),
          cmocka_unit_test(reuse_is_right_or_refused_for_random_shapes),
          cmocka_unit_test(reuse_says_what_is_too_small),
          cmocka_unit_test(a_stream_is_the_same_in_any_pieces),
          cmocka_unit_test(zipf_follows_its_law_at_any_alpha),
          cmocka_unit_test(zipf_reaches_the_far_end_of_a_huge_table))
