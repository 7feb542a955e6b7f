#include "model/metrics/table.h"

#include "model/metrics/formulas.h"

static bool has_floor(const struct evaluation *e)
{
	return e->trial->worker.floor;
}

static bool has_working_set(const struct evaluation *e)
{
	return e->trial->worker.working_set;
}

static bool has_pool(const struct evaluation *e)
{
	return e->manifest->facts.tiers.nodes[TIER_POOL].count;
}

static bool had_storm(const struct evaluation *e)
{
	return e->trial->window.histograms[HISTOGRAM_STORM];
}

static bool has_verified(const struct evaluation *e)
{
	return !isnan(e->trial->worker.verified_bytes);
}

/* clang-format off */
#define PERCENTILE(name, title, key, kind, q, text) \
	{ name, title, UNIT_NS, LOWER, formula_quantile, key, .histogram = (kind), .help = (text), .quantile = (q), .timed = true }

static const struct feature
	input = { "Input batches", "the workload loads no batches; set workload.payload", "work.batches",
		  "ingest_bytes" },
	accelerator = { "Tier 0", "there is no accelerator; set tiers.accelerator", "work.cache_lookups" },
	least = { "The floor, computed for perfect foresight", "no floor was computed; set run.floor = yes", .is_present = has_floor },
	distance = { "Distance from the floor", "no floor was computed; set run.floor = yes", .is_present = has_floor },
	pool = { "Each tier", "there is no pool; set tiers.pool", .is_present = has_pool,
		 .beside = "resident_fast_bytes resident_slow_bytes swapped_bytes" },
	foreign = { "Files and swap", "the workload is not a program of the user's", "work.foreign",
		    "swap_out_bytes swap_in_bytes window_ns" },
	working_set = { "The working set", "it is measured only for a program of the user's", .is_present = has_working_set },
	cxl_link = { "Traffic on the CXL links", "no PMU counted the CXL links' traffic", "cxl.counters" },
	background = { "Background load", "there is no background load", "background.running" },
	latency = { "Idle latency", "the workload is not the latency probe", .figure = "latency_ns",
		    .beside = "access_p50_ns access_p99_ns access_p999_ns access_p9999_ns" },
	bandwidth = { "Bandwidth", "the workload is not the bandwidth probe", .figure = "bandwidth_bytes_per_s" },
	loaded = { "Latency under load", "the workload is not the loaded-latency probe", .figure = "loaded_latency_ns" },
	migration = { "Migration", "the workload is not the migration probe", .is_present = had_storm,
		      .beside = "access_p99_ns access_p9999_ns" },
	integrity = { "Integrity", "the workload is not the integrity probe", .is_present = has_verified,
		      .beside = "promote_bytes swap_out_bytes" },
	drive = { "The drive, by fio", "the workload is not a timed run of fio", .figure = "iops" },
	calibration = { "The drive's logs", "the workload is not fio's calibration", .figure = "calibration_bytes" };

#define PROBED(name, title, unit, better, field, feature, text) \
	{ name, title, unit, better, formula_probed, field, .help = (text), .timed = true, .needs = &(feature) }

const struct metric core_metrics[] = {
	{ "waf_system", "System WAF", UNIT_RATIO, LOWER, formula_waf_system,
	  .help = "Bytes that the host wrote to memory and to the SSD, per byte that the workload wrote: "
	          "(app_write_bytes + migrate_bytes + ssd_tiering_write_bytes + ssd_refill_bytes) / app_write_bytes" },
	{ "waf_ssd", "SSD WAF", UNIT_RATIO, LOWER, formula_per_app_write, .of = formula_tiering_writes,
	  .help = "Bytes written to the SSD per byte that the workload wrote: ssd_tiering_write_bytes / app_write_bytes" },
	{ "waf_nand", "NAND WAF", UNIT_RATIO, LOWER, formula_waf_nand,
	  .help = "Bytes that the drive wrote to its flash per byte that the host sent it: nand_write_bytes / "
	          "smart_write_bytes. Given only if the drive's logs have caught up and are accurate to 5%" },
	{ "tlb_flush_share", "TLB-flush share", UNIT_FRACTION, LOWER, formula_tlb_share,
	  .help = "The share of busy CPU time spent flushing the TLB, from call-chain samples on all CPUs. It is a lower bound", .timed = true },
	{ "tlb_flush_ns_per_lookup", "TLB flush per lookup", UNIT_NS, LOWER, formula_tlb_ns,
	  .help = "CPU time spent flushing the TLB per lookup, from call-chain samples on all CPUs", .timed = true },
	{ "tlb_shootdowns", "TLB shootdowns", UNIT_COUNT, LOWER, formula_change, "interrupts.tlb",
	  .help = "The number of TLB flush requests that CPUs received from other CPUs" },
	PERCENTILE("step_p50_ns", "Step P50", "step_histogram", HISTOGRAM_STEP, 0.5, "The median time of one step of the workload"),
	PERCENTILE("step_p99_ns", "Step P99", "step_histogram", HISTOGRAM_STEP, 0.99,
	          "The 99th percentile of the time of one step. It needs at least 1,000 steps"),
	PERCENTILE("step_p999_ns", "Step P99.9", "step_histogram", HISTOGRAM_STEP, 0.999,
	          "The 99.9th percentile of the time of one step. It needs at least 10,000 steps"),
	PERCENTILE("access_p50_ns", "Access P50", "access_histogram", HISTOGRAM_ACCESS, 0.5,
		   "The median time to read one row, including any page fault. A sample of the lookups is timed, without prefetching"),
	PERCENTILE("access_p99_ns", "Access P99", "access_histogram", HISTOGRAM_ACCESS, 0.99,
	          "The 99th percentile of the time to read one row"),
	PERCENTILE("access_p999_ns", "Access P99.9", "access_histogram", HISTOGRAM_ACCESS, 0.999,
	          "The 99.9th percentile of the time to read one row"),
	PERCENTILE("access_p9999_ns", "Access P99.99", "access_histogram", HISTOGRAM_ACCESS, 0.9999,
	          "The 99.99th percentile of the time to read one row"),
	{ "lookups_per_s", "Lookups/s", UNIT_PER_S, HIGHER, formula_per_second, "work.lookups", .of = formula_change,
	  .help = "Throughput in lookups per second, including the time taken to choose the rows", .timed = true },
	{ "drive_life_days", "Drive life", UNIT_DAYS, HIGHER, formula_drive_life,
	  .help = "A projection of how long a new drive would last: its endurance divided by the measured write rate", .timed = true },

	{ "slowdown", "Slowdown", UNIT_RATIO, LOWER, formula_slowdown,
	  .help = "The measured time for the work, as a multiple of its time with all data in "
	          "the fast tier (under the policy all-fast or fast-only)", .timed = true },
	{ "modelled_slowdown", "Modelled slowdown", UNIT_RATIO, LOWER, formula_modelled_slowdown,
	  .help = "The modelled time spent on memory, as a multiple of that time with all data in the fast tier. It "
	          "is computed from the access shares, the bytes moved and the profile's [costs]" },
	{ "fast_access_share", "From fast tier", UNIT_FRACTION, HIGHER, formula_access_share, .place = PLACE_FAST,
	  .help = "The share of lookups that found their row in the fast tier" },
	{ "slow_access_share", "From slow tier", UNIT_FRACTION, LOWER, formula_access_share, .place = PLACE_SLOW,
	  .help = "The share of lookups that found their row in the slow tier" },
	{ "pool_access_share", "From the pool", UNIT_FRACTION, LOWER, formula_access_share, .place = PLACE_POOL,
	  .help = "The share of lookups that found their row in the pool" },
	{ "ssd_access_share", "From the SSD", UNIT_FRACTION, LOWER, formula_access_share, .place = PLACE_SSD,
	  .help = "The share of lookups that found their row on the SSD. The fast, slow, pool and SSD shares add up to 1" },
	{ "best_fast_access_share", "Best fixed placement", UNIT_FRACTION, NEITHER, formula_best_fast_share,
	  .help = "What fast_access_share would have been if the most used pages had been in the fast tier for the whole window" },
	{ "pingpong_bytes", "Ping-pong", UNIT_BYTES, LOWER, formula_pingpong,
	  .help = "An estimate of the data that moved to another memory tier and back within the window. Each round trip counts once" },
	{ "recovery_ns", "Recovery", UNIT_NS, LOWER, formula_recovery,
	  .help = "The time from the hot set's last move (or from a start in the slow tier) "
	          "until fast_access_share is within 10% of its final level", .timed = true },
	{ "lookups", "Lookups", UNIT_COUNT, NEITHER, formula_change, "work.lookups",
	  .help = "The number of rows read in the measurement window" },
	{ "window_ns", "Window", UNIT_NS, NEITHER, formula_change, "work.run_ns",
	  .help = "The length of the measurement window", .timed = true },
	{ "app_write_bytes", "Application writes", UNIT_BYTES, NEITHER, formula_change, "work.app_write_bytes",
	  .help = "Bytes that the workload itself wrote: the number of row updates times the size of a row and its optimizer state" },
	{ "ingest_bytes", "Input loaded", UNIT_BYTES, NEITHER, formula_change, "work.ingest_bytes",
	  .help = "Bytes of input batches loaded. Loading them is not counted in any WAF" },
	{ "migrate_bytes", "Migrated", UNIT_BYTES, LOWER, formula_migrate,
	  .help = "Bytes copied between memory tiers: demote_bytes + promote_bytes" },
	{ "demote_bytes", "Demoted", UNIT_BYTES, LOWER, formula_demote,
	  .help = "Bytes moved to a slower memory tier by reclaim (pgdemote_* in /proc/vmstat), by DAMON or by the workload itself" },
	{ "promote_bytes", "Promoted", UNIT_BYTES, LOWER, formula_promote,
	  .help = "Bytes moved to the fast tier by NUMA balancing (pgpromote_success in "
	          "/proc/vmstat), by DAMON or by the workload itself" },
	{ "migrate_other_bytes", "Other migration", UNIT_BYTES, LOWER, formula_migrate_other,
	  .help = "Bytes migrated for other reasons, such as compaction, moves between sockets and "
	          "other programs' moves (the rest of pgmigrate_success in /proc/vmstat)" },
	{ "swap_out_bytes", "Swapped out", UNIT_BYTES, LOWER, formula_pages, "vmstat.pswpout",
	  .help = "Bytes written to swap (pswpout in /proc/vmstat)" },
	{ "swap_in_bytes", "Swapped in", UNIT_BYTES, LOWER, formula_pages, "vmstat.pswpin",
	  .help = "Bytes read from swap, including read-ahead (pswpin in /proc/vmstat)" },
	{ "ssd_write_bytes", "SSD writes", UNIT_BYTES, LOWER, formula_ssd_writes,
	  .help = "Bytes written to the drive under test by any process, as the block layer counts them" },
	{ "ssd_other_write_bytes", "Other SSD writes", UNIT_BYTES, LOWER, formula_other_writes,
	  .help = "The part of ssd_write_bytes that was neither swap nor a store's log, "
	          "such as other programs' writes or a RAID mirror's copies" },
	{ "ssd_tiering_write_bytes", "SSD writes in the WAF", UNIT_BYTES, LOWER, formula_tiering_writes,
	  .help = "The SSD writes that the WAFs count. This is normally all of ssd_write_bytes. With your own "
	          "program or a background load, it is only the writes to swap and to a store's log" },
	{ "ssd_read_bytes", "SSD reads", UNIT_BYTES, LOWER, formula_change, "block.read_bytes",
	  .help = "Bytes read from the drive under test by any process, as the block layer counts them" },
	{ "ssd_refill_bytes", "SSD refills", UNIT_BYTES, LOWER, formula_refill,
	  .help = "Bytes of evicted data read back from the SSD: swap-ins, and a store's reads of its own file" },
	{ "evicted_return_share", "Evicted pages that came back", UNIT_FRACTION, LOWER, formula_return_share,
	  .help = "The share of swapped-out pages that were read back, counted from the start of the fill to the end of the window" },
	{ "smart_write_bytes", "SMART writes", UNIT_BYTES, LOWER, formula_smart,
	  .help = "Bytes that the host wrote to all of the drive's namespaces, according to "
	          "its SMART log. The log counts in units of 512,000 bytes" },
	{ "nand_write_bytes", "NAND writes", UNIT_BYTES, LOWER, formula_nand,
	  .help = "Bytes that the drive wrote to its flash, according to its OCP, FDP or endurance-group log" },
	{ "ssd_write_bytes_per_s", "SSD write rate", UNIT_BYTES_PER_S, LOWER, formula_per_second, .of = formula_ssd_writes,
	  .help = "Bytes written to the SSD per second: ssd_write_bytes divided by the length of the window", .timed = true },
	{ "migrate_bytes_per_lookup", "Migrated per lookup", UNIT_BYTES, LOWER, formula_per_lookup, .of = formula_migrate,
	  .help = "Bytes migrated per lookup: migrate_bytes / lookups" },
	{ "ssd_write_bytes_per_lookup", "SSD writes per lookup", UNIT_BYTES, LOWER, formula_per_lookup, .of = formula_tiering_writes,
	  .help = "Bytes written to the SSD per lookup: ssd_tiering_write_bytes / lookups" },
	{ "ssd_refill_bytes_per_lookup", "SSD refills per lookup", UNIT_BYTES, LOWER, formula_per_lookup, .of = formula_refill,
	  .help = "Bytes read back from the SSD per lookup: ssd_refill_bytes / lookups" },

	{ "resident_fast_bytes", "In the fast tier", UNIT_BYTES, NEITHER, formula_resident, .tier = TIER_FAST,
	  .help = "The workload's memory in the fast tier at the end of the window, estimated from a sample of its pages" },
	{ "resident_slow_bytes", "In the slow tier", UNIT_BYTES, NEITHER, formula_resident, .tier = TIER_SLOW,
	  .help = "The workload's memory in the slow tier at the end of the window, estimated from a sample of its pages" },
	{ "swapped_bytes", "In swap", UNIT_BYTES, NEITHER, formula_swapped,
	  .help = "The workload's memory in swap at the end of the window, estimated from a sample of its pages" },
	{ "cgroup_write_bytes", "Worker's SSD writes", UNIT_BYTES, LOWER, formula_change, "cgroup.write_bytes",
	  .help = "Bytes written to the drive under test that were charged to the worker's cgroup" },
	{ "psi_memory_some_share", "Memory stall, some", UNIT_FRACTION, LOWER, formula_stall_share, "psi.memory_some_us",
	  .help = "The share of time in which at least one task on the host was stalled waiting for memory (PSI)", .timed = true },
	{ "psi_memory_full_share", "Memory stall, full", UNIT_FRACTION, LOWER, formula_stall_share, "psi.memory_full_us",
	  .help = "The share of time in which all non-idle tasks on the host were stalled waiting for memory (PSI)", .timed = true },
	{ "psi_io_some_share", "I/O stall, some", UNIT_FRACTION, LOWER, formula_stall_share, "psi.io_some_us",
	  .help = "The share of time in which at least one task on the host was stalled waiting for I/O (PSI)", .timed = true },
	{ "cycles", "Cycles", UNIT_COUNT, LOWER, formula_perf_counter, "perf.cycles",
	  .help = "CPU cycles used by the worker, which is the process that runs the workload", .timed = true },
	{ "instructions", "Instructions", UNIT_COUNT, LOWER, formula_perf_counter, "perf.instructions",
	  .help = "Instructions executed by the worker" },
	{ "dtlb_misses", "dTLB misses", UNIT_COUNT, LOWER, formula_perf_counter, "perf.dtlb_misses",
	  .help = "The worker's loads that missed the data TLB" },
	{ "major_faults", "Major faults", UNIT_COUNT, LOWER, formula_perf_counter, "perf.major_faults",
	  .help = "The worker's page faults that waited for I/O" },
	{ "minor_faults", "Minor faults", UNIT_COUNT, LOWER, formula_perf_counter, "perf.minor_faults",
	  .help = "The worker's page faults that needed no I/O" },
	{ "other_cpu_cores", "Other programs' CPU", UNIT_RATIO, LOWER, formula_other_cpu,
	  .help = "The mean number of cores kept busy by programs other than tierbench and kernel threads", .timed = true },
	{ "supervisor_cpu_share", "Supervisor's CPU", UNIT_FRACTION, LOWER, formula_supervisor_share,
	  .help = "The share of one core that tierbench itself used to supervise the "
	          "trial and read counters, excluding sampling interrupts",
	  .timed = true },
	{ "lost_samples", "Samples lost", UNIT_COUNT, LOWER, formula_change, "tlb.lost_samples",
	  .help = "Call-chain samples that the kernel dropped" },

	{ "ingest_bytes_per_s", "Input rate", UNIT_BYTES_PER_S, HIGHER, formula_per_second, "work.ingest_bytes", .of = formula_change,
	  .help = "Input loaded per second: ingest_bytes divided by the length of the window", .timed = true, .needs = &input },
	SHARE("batch_landed_slow_share", "Landed in slow", NEITHER, "batch_pages_landed_slow", "batch_pages", input, false,
	      "The share of an input batch's pages that were outside the fast tier just after it was loaded"),
	SHARE("batch_demoted_share", "Demoted before use", LOWER, "batch_pages_demoted", "batch_pages", input, false,
	      "The share of an input batch's pages that were loaded into the fast tier, but demoted before their step began"),
	SHARE("batch_swapped_share", "Swapped before use", LOWER, "batch_pages_swapped", "batch_pages", input, false,
	      "The share of an input batch's pages that were in swap when their step began"),
	SHARE("batch_stall_share", "Stalled on its pages", LOWER, "batch_stall_ns", "run_ns", input, true,
	      "The share of the window spent touching each page of an input batch for the first time, including page faults"),
	SHARE("input_wait_share", "Waited for input", LOWER, "input_wait_ns", "run_ns", input, true,
	      "The share of the window spent waiting for the next input batch to be loaded"),

	SHARE("accelerator_hit_share", "Hits", HIGHER, "cache_hits", "cache_lookups", accelerator, false,
	      "The share of lookups served by the accelerator's cache, without reaching host memory"),
	TALLY("accelerator_fill_bytes", "Read from the host", UNIT_BYTES, LOWER, "cache_fill_bytes", accelerator,
	      "Bytes of rows that the accelerator read from host memory, to cache them or to use them in place. Not counted in any WAF"),
	TALLY("accelerator_writeback_bytes", "Written to the host", UNIT_BYTES, LOWER, "cache_writeback_bytes", accelerator,
	      "Bytes of updated rows that the accelerator wrote to host memory, from its cache or in place. Not counted in any WAF"),

	{ "floor_memory_bytes", "With memory of", UNIT_BYTES, NEITHER, formula_floor_memory,
	  .help = "The memory size for which the traffic floor is computed: all of the "
	          "cell's tiers, or the memory seen resident if that was more", .needs = &least },
	{ "floor_page_refill_bytes", "Refills, by page", UNIT_BYTES, NEITHER, formula_floor_refills, .grain = GRAIN_PAGE,
	  .help = "The fewest bytes that any policy that moves whole pages could have read back "
	          "from the SSD in this window, even with perfect foresight", .needs = &least },
	{ "floor_row_refill_bytes", "Refills, by row", UNIT_BYTES, NEITHER, formula_floor_refills, .grain = GRAIN_ROW,
	  .help = "The fewest bytes that any policy that moves single rows could have read back "
	          "from the SSD in this window, even with perfect foresight", .needs = &least },
	{ "floor_page_write_bytes", "Writes, by page", UNIT_BYTES, NEITHER, formula_floor_writes, .grain = GRAIN_PAGE,
	  .help = "The fewest bytes that any policy that moves whole pages could have written "
	          "to the SSD in this window, even with perfect foresight", .needs = &least },
	{ "floor_row_write_bytes", "Writes, by row", UNIT_BYTES, NEITHER, formula_floor_writes, .grain = GRAIN_ROW,
	  .help = "The fewest bytes that any policy that moves single rows could have written "
	          "to the SSD in this window, even with perfect foresight", .needs = &least },

	{ "refill_floor_ratio", "Refills / floor", UNIT_RATIO, LOWER, formula_refill_floor_ratio,
	  .help = "ssd_refill_bytes as a multiple of the least possible: the floor by page or by row, whichever the policy moves", .needs = &distance },
	{ "write_floor_ratio", "Writes / floor", UNIT_RATIO, LOWER, formula_write_floor_ratio,
	  .help = "ssd_tiering_write_bytes as a multiple of the least possible: the floor by page or by row, whichever the policy moves", .needs = &distance },
	{ "slow_bytes_for_rating", "Slow tier for the drive's rating", UNIT_BYTES, NEITHER, formula_slow_for_rating,
	  .help = "A projection of the smallest slow tier with which the drive would last five years, "
	          "if the policy wrote no more than the floor. It is a lower bound", .timed = true, .needs = &distance },

	{ "demote_from_fast_bytes", "Demoted from fast", UNIT_BYTES, LOWER, formula_demoted_from, .tier = TIER_FAST,
	  .help = "Bytes that reclaim demoted from the fast tier. They go to the slow tier, or to "
	          "the pool when that is full; the kernel does not count which", .needs = &pool },
	{ "demote_from_slow_bytes", "Demoted from slow", UNIT_BYTES, LOWER, formula_demoted_from, .tier = TIER_SLOW,
	  .help = "Bytes that reclaim demoted from the slow tier to the pool", .needs = &pool },
	{ "resident_pool_bytes", "In the pool", UNIT_BYTES, NEITHER, formula_resident, .tier = TIER_POOL,
	  .help = "The workload's memory in the pool at the end of the window, estimated from a sample of its pages", .needs = &pool },

	{ "file_write_bytes", "Its file writes", UNIT_BYTES, NEITHER, formula_file_writes, "tasks.file_write_bytes",
	  .help = "Bytes that your program and its children wrote to files on any drive, "
	          "including data still in the page cache. Swap is not included", .needs = &foreign },

	{ "cxl_read_bytes", "Read", UNIT_BYTES, NEITHER, formula_cxl_lines, "cxl.read_lines",
	  .help = "Bytes that all CXL cards sent to the host, from a hardware (PMU) count of 64-byte lines", .needs = &cxl_link },
	{ "cxl_write_bytes", "Written", UNIT_BYTES, NEITHER, formula_cxl_lines, "cxl.write_lines",
	  .help = "Bytes that the host wrote to all CXL cards, from a hardware (PMU) count of 64-byte lines", .needs = &cxl_link },

	{ "background_write_bytes", "Its writes", UNIT_BYTES, NEITHER, formula_change, "background.write_bytes",
	  .help = "Bytes that the background load wrote. Not counted in any WAF", .needs = &background },
	{ "background_read_bytes", "Its reads", UNIT_BYTES, NEITHER, formula_change, "background.read_bytes",
	  .help = "Bytes that the background load read", .needs = &background },

	PROBED("latency_ns", "Mean", UNIT_NS, LOWER, "latency_ns", latency,
	       "The mean time of one load in a pointer chase. Long chains of loads are timed, so the timer adds no overhead"),
	PROBED("bandwidth_bytes_per_s", "Bandwidth", UNIT_BYTES_PER_S, HIGHER, "bandwidth_bytes_per_s", bandwidth,
	       "Bytes loaded and stored per second, with the number of threads that gave the most"),
	PROBED("saturation_threads", "Threads to reach 95%", UNIT_COUNT, NEITHER, "saturation_threads", bandwidth,
	       "The fewest threads that reach 95% of the best bandwidth"),
	PROBED("loaded_latency_ns", "Latency at full load", UNIT_NS, LOWER, "loaded_latency_ns", loaded,
	       "The mean time of one load in a pointer chase, while all other threads use as much bandwidth as they can"),
	PROBED("loaded_bandwidth_bytes_per_s", "Bandwidth then", UNIT_BYTES_PER_S, HIGHER, "loaded_bandwidth_bytes_per_s", loaded,
	       "The total bandwidth of all threads while loaded_latency_ns was measured"),
	PROBED("migrate_down_bytes_per_s", "Rate down", UNIT_BYTES_PER_S, HIGHER, "down_bytes_per_s", migration,
	       "The rate at which move_pages() moves data from the CPUs' node to the memory node under test"),
	PROBED("migrate_up_bytes_per_s", "Rate up", UNIT_BYTES_PER_S, HIGHER, "up_bytes_per_s", migration,
	          "The rate at which move_pages() moves data from the memory node under test to the CPUs' node"),
	{ "storm_p99_ns", "P99 in the storm", UNIT_NS, LOWER, formula_quantile, "storm_histogram", .histogram = HISTOGRAM_STORM, .quantile = 0.99,
	  .help = "The 99th percentile of the time of one load from the memory node while pages are "
	          "being migrated. access_p99_ns is the same without migration", .timed = true, .needs = &migration },
	{ "storm_p9999_ns", "P99.99 in the storm", UNIT_NS, LOWER, formula_quantile, "storm_histogram", .histogram = HISTOGRAM_STORM, .quantile = 0.9999,
	  .help = "The 99.99th percentile of the time of one load from the memory node while pages are being migrated", .timed = true, .needs = &migration },
	{ "integrity_coverage", "Coverage", UNIT_FRACTION, HIGHER, formula_coverage,
	  .help = "The share of the node's free memory that the integrity test filled and verified", .needs = &integrity },
	{ "verified_bytes", "Verified", UNIT_BYTES, NEITHER, formula_verified,
	  .help = "Bytes that the integrity test read back and found correct, over the whole trial", .needs = &integrity },
	PROBED("ssd_iops", "IOPS", UNIT_PER_S, HIGHER, "iops", drive, "Reads and writes per second on the drive, as fio measured them"),
	PROBED("ssd_bytes_per_s", "Throughput", UNIT_BYTES_PER_S, HIGHER, "bytes_per_s", drive,
	          "Bytes read and written per second on the drive, as fio measured them"),
	PROBED("ssd_read_p99_ns", "Read P99", UNIT_NS, LOWER, "read_p99_ns", drive,
	          "The 99th percentile of the time of one fio read, from submission to completion"),
	PROBED("ssd_write_p99_ns", "Write P99", UNIT_NS, LOWER, "write_p99_ns", drive,
	          "The 99th percentile of the time of one fio write, from submission to completion"),
	{ "calibration_bytes", "Written", UNIT_BYTES, NEITHER, formula_probed, "calibration_bytes",
	  .help = "The known number of bytes that fio wrote to test the drive's logs", .needs = &calibration },
	{ "smart_ratio", "SMART / written", UNIT_RATIO, NEITHER, formula_smart_ratio,
	  .help = "smart_write_bytes / calibration_bytes. SMART can be trusted if this is within 5% of 1", .needs = &calibration },
	{ "media_ratio", "Media log / written", UNIT_RATIO, NEITHER, formula_media_ratio,
	  .help = "nand_write_bytes / calibration_bytes. The drive's log of flash writes cannot be trusted if this is below 0.95", .needs = &calibration },

	{ "working_set_bytes", "Working set", UNIT_BYTES, NEITHER, formula_working_set, .needs = &working_set,
	  .help = "The memory that your program touched within the time run.working_set_window" },
	{ "hot_bytes", "Hot", UNIT_BYTES, NEITHER, formula_memory_of_heat, .heat = HEAT_HOT, .needs = &working_set,
	  .help = "The part of the working set that was touched within an eighth of run.working_set_window" },
	{ "warm_bytes", "Warm", UNIT_BYTES, NEITHER, formula_memory_of_heat, .heat = HEAT_WARM, .needs = &working_set,
	  .help = "The part of the working set that is not hot: working_set_bytes - hot_bytes" },
	{ "cold_bytes", "Cold", UNIT_BYTES, NEITHER, formula_memory_of_heat, .heat = HEAT_COLD, .needs = &working_set,
	  .help = "Your program's memory outside its working set, whether resident or swapped out" },
};
/* clang-format on */

const size_t core_metric_count = ARRAY_SIZE(core_metrics);
