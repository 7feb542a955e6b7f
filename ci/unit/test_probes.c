/* The probes' pure parts, fio's output, and health counters on a made-up sysfs. */
#include "base/clock.h"
#include "ci/unit/support.h"
#include "model/fio.h"
#include "model/record/survey.h"
#include "sys/kfile.h"
#include "workloads/probes/chase.h"
#include "workloads/probes/integrity.h"
#include "workloads/probes/streamer.h"

TEST(a_word_tells_where_it_was_written)
{
	for (uint64_t i = 0; i < 1000; i++) {
		uint64_t key = random_at(1, i), index = random_at(2, i) >> 20,
			 mask = integrity_mask(i);

		assert_int_equal(integrity_index(key, integrity_word(key, index, mask), mask),
		                 index);
		assert_int_equal(integrity_mask(2 * i), ~integrity_mask(2 * i + 1));
	}
}

TEST(a_chase_visits_every_line_once_and_has_no_stride)
{
	enum {
		LINES = 5000
	};
	auto_free char *memory = xcalloc(LINES, CHASE_LINE_BYTES);
	auto_free bool *seen = xcalloc(LINES, sizeof(*seen));
	struct workload_progress progress = { 0 };
	struct chase chase = chase_build(memory, LINES * CHASE_LINE_BYTES, 7, &progress);
	void *const *at = chase.at;
	size_t near = 0, repeats = 0;
	ptrdiff_t last = 0;

	for (size_t i = 0; i < LINES; i++, at = *at) {
		size_t line = (size_t)((const char *)at - memory) / CHASE_LINE_BYTES;
		ptrdiff_t stride = (const char *)*at - (const char *)at;

		assert_false(seen[line]);
		seen[line] = true;
		near += labs(stride) < 4096;
		repeats += stride == last;
		last = stride;
	}
	assert_ptr_equal(at, chase.at);
	/* By chance, 127 of the 5,000 steps stay within 4 KiB. */
	assert_in_range(near, 80, 180);
	assert_in_range(repeats, 0, 10);
}

static size_t changed_words(const uint64_t *words, size_t count, uint64_t from)
{
	size_t changed = 0;

	for (size_t i = 0; i < count; i++)
		changed += words[i] != from;
	return changed;
}

TEST(each_pattern_touches_all_that_it_counts)
{
	static const struct {
		enum streamer_pattern pattern;
		bool writes;
		unsigned int accesses;
	} patterns[] = { { STREAMER_READ, false, 1 },      { STREAMER_WRITE, true, 1 },
		         { STREAMER_NT_WRITE, true, 1 },   { STREAMER_COPY, true, 2 },
		         { STREAMER_TWO_TO_ONE, true, 3 }, { STREAMER_ONE_TO_ONE, true, 2 } };
	static const enum isa isas[] = { ISA_PORTABLE, ISA_AVX2, ISA_AVX512 };
	enum {
		WORDS = 4096
	};
	static _Alignas(64) uint64_t words[WORDS];

	for (size_t n = 0; n < ARRAY_SIZE(patterns) * ARRAY_SIZE(isas); n++) {
		size_t p = n % ARRAY_SIZE(patterns);
		struct probe_spec spec = { .pattern = patterns[p].pattern,
			                   .isa = isas[n / ARRAY_SIZE(patterns)] };
		struct streamer streamer;
		struct error err;
		uint64_t moved;

		if (isa_choose(&spec.isa, &err) < 0) {
			assert_true(n >= ARRAY_SIZE(patterns));
			continue;
		}
		streamer_init(&streamer, (char *)words, sizeof(words), &spec, 1);
		for (size_t i = 0; i < WORDS; i++)
			words[i] = i < WORDS / 2 ? 1 : 2;
		streamer.kernel(words, words + WORDS / 2, 1024);
		assert_int_equal(changed_words(words, 128, 1), patterns[p].writes ? 128 : 0);
		assert_int_equal(changed_words(words + 128, WORDS / 2 - 128, 1), 0);
		assert_int_equal(changed_words(words + WORDS / 2, WORDS / 2, 2), 0);
		moved = streamer_run(&streamer, clock_now_ns() + NS_PER_MS, INFINITY);
		assert_int_equal(moved,
		                 streamer.cursor * streamer.chunk_bytes * patterns[p].accesses);
	}
}

#define FIO_JOB(error, bytes)                                                                      \
	"{\n  \"jobs\" : [ {\n    \"error\" : " error ",\n"                                        \
	"fio: a line in the middle\n"                                                              \
	"    \"read\" : { \"io_bytes\" : " bytes ", \"iops\" : 10.5, \"bw_bytes\" : 43008,\n"      \
	"      \"clat_ns\" : { \"percentile\" : { \"99.000000\" : 7000 } } },\n"                   \
	"    \"write\" : { \"io_bytes\" : 0, \"iops\" : 0, \"bw_bytes\" : 0,\n"                    \
	"      \"clat_ns\" : { \"percentile\" : { \"99.000000\" : 0 } } } } ]\n}\n"

TEST(what_fio_says_beside_its_json_is_kept)
{
	auto_json json_t *result = json_object();
	struct error err;

	assert_ok(fio_parse("note: before\n" FIO_JOB("0", "4096"), result, &err));
	assert_near(doc_number(result, "iops"), 10.5, 0);
	assert_near(doc_number(result, "read_p99_ns"), 7000, 0);
	assert_true(isnan(doc_number(result, "write_p99_ns")));
	assert_string_equal(doc_text(result, "diagnostic"),
	                    "note: before; fio: a line in the middle");
	assert_true(fio_parse(FIO_JOB("28", "4096"), result, &err) < 0);
	assert_contains(err.what, "error 28: fio: a line");
	assert_true(fio_parse(FIO_JOB("0", "0"), result, &err) < 0);
	assert_true(fio_parse("fio: engine libaio not loadable\n", result, &err) < 0);
	assert_contains(err.what, "no result: fio: engine libaio not loadable");
	assert_true(fio_parse(FIO_JOB("0", "-nan"), result, &err) < 0);
	assert_contains(err.what, "fio's JSON is malformed at its line ");
}

static int parse_public(const char *root, const char *name, json_t *result, struct error *err)
{
	auto_free char *text = NULL;

	tree_borrow(root, "/output", name);
	text = kfile_read(root, "/output");
	return fio_parse(text, result, err);
}

TREE_TEST(real_output_of_fio_is_read_rightly)
{
	static json_t *result; /* a skip jumps out of the function */
	struct error err;

	result = json_object();
	assert_ok(parse_public(*state, "fio/3.16.json", result, &err));
	assert_near(doc_number(result, "iops"), 85138.890741 + 85066.128925, 1e-6);
	assert_near(doc_number(result, "read_p99_ns"), 2244608, 0);
	assert_near(doc_number(result, "write_bytes"), 10454208512, 0);
	assert_ok(parse_public(*state, "fio/3.34.json", result, &err));
	assert_near(doc_number(result, "bytes_per_s") / 1024, 40410, 1);
	assert_near(doc_number(result, "read_p99_ns"), 175104, 0);
	assert_true(parse_public(*state, "fio/3.33_failed_run.txt", result, &err) < 0);
	assert_contains(err.what, "fio failed with error 22: ");
	json_decref(result);
}

#define ROOT_PORT "/sys/devices/pci0000:0a/0000:0a:00.0"
#define SWITCH ROOT_PORT "/0000:0b:00.0"
#define PORT SWITCH "/0000:0c:00.0"
#define CARD PORT "/0000:0d:00.0"

static double value_of(const struct health_reading *reading, const char *title)
{
	assert_non_null(health_counter_named(reading, title));
	return health_counter_named(reading, title)->value;
}

TREE_TEST(a_hidden_counter_is_not_zero)
{
	struct health_reading counters = { 0 }, *reading = &counters;

	tree_write(*state, CARD "/class", "0x050210\n");
	tree_write(*state, CARD "/mem0/serial", "0x1a\n");
	tree_write(*state, CARD "/current_link_speed", "16.0 GT/s PCIe\n");
	tree_write(*state, CARD "/current_link_width", "255\n");
	tree_write(*state, CARD "/aer_dev_correctable", "RxErr 1\nBadTLP 2\nTOTAL_ERR_COR 3\n");
	tree_write(*state, PORT "/aer_dev_correctable", "RxErr 4\nTOTAL_ERR_COR 4\n");
	tree_write(*state, SWITCH "/current_link_width", "4\n");
	tree_write(*state, SWITCH "/max_link_width", "16\n");
	tree_write(*state, ROOT_PORT "/max_link_width", "8\n");
	tree_write(*state, CARD "/aer_dev_nonfatal", "TOTAL_ERR_NONFATAL 0\n");
	tree_link(*state, "/sys/bus/cxl/devices/mem0", CARD "/mem0");
	tree_link(*state, "/sys/bus/pci/devices/0000:0d:00.0", CARD);
	tree_write(*state, "/sys/devices/system/edac/mc/mc0/ce_count", "5\n");
	tree_write(*state, "/sys/devices/system/edac/mc/mc11/ce_count", "6\n");
	tree_write(*state, "/proc/meminfo", "HardwareCorrupted: %zu kB\n",
	           (size_t)(2 * page_size() / KIB));
	tree_write(*state, "/sys/devices/system/node/node2/memory_failure/total", "1\n");

	survey_health(*state, NULL, reading);
	assert_near(value_of(reading, "Corrected PCIe errors of mem0"), 3, 0);
	assert_near(value_of(reading, "Corrected PCIe errors of port 0000:0c:00.0 above mem0"), 4,
	            0);
	assert_true(
		isnan(value_of(reading, "Corrected PCIe errors of port 0000:0a:00.0 above mem0")));
	assert_near(value_of(reading, "Link width of port 0000:0b:00.0 above mem0"), 4, 0);
	assert_near(
		health_counter_named(reading, "Link width of port 0000:0b:00.0 above mem0")->best,
		8, 0);
	/* Until the kernel's AER driver has the root port, a count of 0 says nothing. */
	assert_true(isnan(value_of(reading, "Non-fatal PCIe errors of mem0")));
	assert_true(isnan(value_of(reading, "Fatal PCIe errors of mem0")));
	assert_near(value_of(reading, "Link speed (GT/s) of mem0"), 16, 0);
	assert_true(isnan(value_of(reading, "Link width of mem0")));
	assert_near(value_of(reading, "Corrected errors of the memory controllers"), 11, 0);
	assert_true(isnan(value_of(reading, "Uncorrected errors of the memory controllers")));
	assert_near(value_of(reading, "Poisoned pages of the machine"), 1, 0);
	assert_near(value_of(reading, "Soft-offlined pages of the machine"), 1, 0);
	assert_near(value_of(reading, "Poisoned pages of node 2"), 1, 0);
	schema_free(&health_reading_schema, reading);

	tree_link(*state, ROOT_PORT "/0000:0a:00.0:pcie002/driver",
	          "/sys/bus/pci_express/drivers/aer");
	survey_health(*state, NULL, reading);
	assert_near(value_of(reading, "Non-fatal PCIe errors of mem0"), 0, 0);
	schema_free(&health_reading_schema, reading);
}

TREE_TEST(a_multipath_drives_errors_are_read_from_its_controller)
{
	CLEANUP(storage_free) struct storage storage = { 0 };
	struct health_reading reading = { 0 };

	tree_write(*state, SWITCH "/aer_dev_fatal", "TOTAL_ERR_FATAL 2\n");
	tree_write(*state, "/sys/block/nvme0n1/device/serial", "S");
	tree_write(*state, "/sys/block/nvme0c5n1/hidden", "1");
	tree_link(*state, "/sys/block/nvme0c5n1/device/device", SWITCH);
	storage_of_machine(*state, "nvme", &storage);
	survey_health(*state, &storage, &reading);
	assert_near(value_of(&reading, "Fatal PCIe errors of nvme0n1"), 2, 0);
	schema_free(&health_reading_schema, &reading);
}

RUN_TESTS(WITH_TREE(a_multipath_drives_errors_are_read_from_its_controller),
          cmocka_unit_test(a_word_tells_where_it_was_written),
          cmocka_unit_test(a_chase_visits_every_line_once_and_has_no_stride),
          cmocka_unit_test(each_pattern_touches_all_that_it_counts),
          cmocka_unit_test(what_fio_says_beside_its_json_is_kept),
          WITH_TREE(real_output_of_fio_is_read_rightly), WITH_TREE(a_hidden_counter_is_not_zero))
