#include <linux/perf_event.h>

#include "ci/unit/support.h"
#include "collectors/collectors.h"
#include "collectors/tlb_symbols.h"
#include "sys/devices/drive.h"

/* NULL if the collector fails. */
static json_t *read_once(const struct collector *collector, const struct collector_target *target)
{
	auto_free void *own = xcalloc(1, MAX(collector->state_size, 1));
	auto_json json_t *out = json_object();
	struct error err;
	int result = collector->read(own, target, READING_EDGE, out, &err);

	if (collector->detach)
		collector->detach(own);
	return result < 0 ? NULL : TAKE(out);
}

static void assert_reads(const struct collector *collector, const struct collector_target *target,
                         const char *path, double expected)
{
	auto_json json_t *out = read_once(collector, target);

	if (isnan(expected))
		assert_null(doc_get(out, path));
	else
		assert_near(doc_number(out, path), expected, 0);
}

TREE_TEST(kernel_files_of_our_own)
{
	const struct collector_target target = {
		.root = *state,
		.swap_path = "/my ssd/a.swap",
		.cgroup = "/cg",
		.storage = &(struct storage){ .top = "259:1" },
	};

	tree_write(*state, "/proc/vmstat",
	           "nr_free_pages 1\npgdemote_future 18\npswpout 5000000000\n");
	tree_write(*state, "/sys/devices/system/node/node12/vmstat",
	           "pgpromote_success 2579\npgpromote_candidate 0\n");
	assert_reads(&vmstat_collector, &target, "pswpout", 5e9);
	assert_reads(&vmstat_collector, &target, "pgdemote_future", 18);
	assert_reads(&vmstat_collector, &target, "nodes.12.pgpromote_success", 2579);
	assert_reads(&vmstat_collector, &target, "pswpin", NAN);

	tree_write(*state, "/proc/swaps",
	           "Filename\tType\tSize\tUsed\tPriority\n/dev/zram0 "
	           "partition\t80\t3\t100\n/my\\040ssd/a.swap  file\t\t500\t7\t32767\n");
	assert_reads(&swaps_collector, &target, "used_bytes", 7168);
	assert_reads(&swaps_collector, &target, "other_used_bytes", 3072);

	assert_reads(&psi_collector, &target, "memory_some_us", NAN);
	tree_write(*state, "/proc/pressure/memory",
	           "some avg10=1.00 avg60=0.00 avg300=0.00 total=12\nfull avg10=0.00 total=5\n");
	tree_write(*state, "/proc/pressure/io", "some total=1\n");
	assert_reads(&psi_collector, &target, "memory_full_us", 5);

	tree_write(*state, "/cg/memory.current", "4096\n");
	tree_write(*state, "/cg/memory.stat", "anon 8192\n");
	tree_write(*state, "/cg/memory.events", "oom_kill 0\n");
	tree_write(*state, "/cg/io.stat",
	           "259:1 rbytes=3 wbytes=4 rios=1\n259:10 rbytes=1 wbytes=2 rios=1\n");
	assert_reads(&cgroup_collector, &target, "write_bytes", 4);

	tree_write(*state, "/proc/interrupts", "  CPU0\nIPI1: 5 Function call interrupts\n");
	assert_reads(&interrupts_collector, &target, "tlb", NAN);
}

TREE_TEST(kernel_files_of_real_machines)
{
	const struct collector_target target = { .root = *state };

	tree_borrow(*state, "/proc/vmstat", "proc/vmstat.txt");
	tree_borrow(*state, "/proc/interrupts", "proc/interrupts-x86.txt");
	tree_borrow(*state, "/proc/swaps", "proc/swaps-zram.txt");
	tree_borrow(*state, "/proc/pressure/io", "proc/pressure-io.txt");
	tree_borrow(*state, "/proc/pressure/memory", "proc/pressure-io.txt");
	assert_reads(&vmstat_collector, &target, "pswpout", 35045);
	assert_reads(&vmstat_collector, &target, "pgdemote_kswapd", NAN);
	assert_reads(&interrupts_collector, &target, "tlb", 41218043);
	assert_reads(&swaps_collector, &target, "other_used_bytes", 76 * 1024);
	assert_reads(&psi_collector, &target, "io_some_us", 159886802);
	tree_borrow(*state, "/proc/interrupts", "proc/interrupts-arm64.txt");
	assert_reads(&interrupts_collector, &target, "tlb", NAN);
}

TREE_TEST(shootdowns_survive_a_32_bit_wrap)
{
	const struct collector_target target = { .root = *state };
	auto_free void *own = xcalloc(1, interrupts_collector.state_size);
	auto_json json_t *before = json_object();
	auto_json json_t *after = json_object();
	struct error err;

	tree_write(*state, "/proc/interrupts",
	           " CAL: 9 9 Function call\n TLB: 4294967290 10 TLB shootdowns\n");
	assert_ok(interrupts_collector.read(own, &target, READING_EDGE, before, &err));
	tree_write(*state, "/proc/interrupts",
	           " CAL: 9 9 Function call\n TLB: 4 15 TLB shootdowns\n");
	assert_ok(interrupts_collector.read(own, &target, READING_EDGE, after, &err));
	assert_int_equal(doc_count(after, "tlb") - doc_count(before, "tlb"), 15);
	interrupts_collector.detach(own);
}

static int load_symbols(struct tlb_symbols *symbols, const char *text)
{
	auto_file FILE *file = must(fmemopen((void *)text, strlen(text), "r"));
	struct error err;

	return tlb_symbols_load(symbols, file, &err);
}

TEST(invlpgb_and_fred_have_symbols_of_their_own)
{
	CLEANUP(tlb_symbols_free) struct tlb_symbols symbols = { 0 };

	assert_ok(load_symbols(&symbols, "0100 t invlpgb_kernel_range_flush\n0200 T "
	                                 "asm_fred_entrypoint_kernel\n0300 T _etext\n"));
	assert_int_equal(tlb_symbols_classify(&symbols, &(uint64_t){ 0x110 }, 1), FRAME_FLUSH);
	assert_int_equal(tlb_symbols_classify(&symbols, &(uint64_t){ 0x210 }, 1), FRAME_INTERRUPT);
}

TEST(only_chains_through_a_flush_count)
{
	CLEANUP(tlb_symbols_free) struct tlb_symbols symbols = { 0 };
	CLEANUP(tlb_symbols_free) struct tlb_symbols hidden = { 0 };
	const uint64_t kernel = PERF_CONTEXT_KERNEL;

	assert_ok(load_symbols(
		&symbols,
		"0100 t smp_call_function_many_cond\n01f0 T __pfx_flush_tlb_mm_range\n0200 T "
		"flush_tlb_mm_range\n"
		"0200 t an_alias\n0300 T hugetlb_fault\n0400 t flush_tlb_func.constprop.0\n"
		"0500 T asm_common_interrupt\n0600 T _etext\n"));
	assert_int_equal(tlb_symbols_classify(&symbols, (uint64_t[]){ kernel, 0x110, 0x250 }, 3),
	                 FRAME_FLUSH);
	assert_int_equal(tlb_symbols_classify(&symbols, (uint64_t[]){ kernel, 0x110, 0x350 }, 3),
	                 0);
	assert_int_equal(tlb_symbols_classify(&symbols, (uint64_t[]){ kernel, 0x300 }, 2), 0);
	assert_int_equal(tlb_symbols_classify(&symbols, (uint64_t[]){ kernel, 0x110, 0x300 }, 3),
	                 FRAME_FLUSH);
	assert_int_equal(tlb_symbols_classify(&symbols, (uint64_t[]){ kernel, 0x400, 0x510 }, 3),
	                 FRAME_FLUSH | FRAME_INTERRUPT);
	assert_true(load_symbols(&hidden, "0000 T flush_tlb_mm_range\n0000 T _etext\n") < 0);
}

RUN_TESTS(cmocka_unit_test(invlpgb_and_fred_have_symbols_of_their_own),
          WITH_TREE(kernel_files_of_our_own), WITH_TREE(kernel_files_of_real_machines),
          WITH_TREE(shootdowns_survive_a_32_bit_wrap),
          cmocka_unit_test(only_chains_through_a_flush_count))
