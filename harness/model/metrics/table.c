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
	  .help = "(app_write_bytes + migrate_bytes + ssd_write_bytes + ssd_refill_bytes) / app_write_bytes" },
	{ "waf_ssd", "SSD WAF", UNIT_RATIO, LOWER, formula_per_app_write, .of = formula_tiering_writes,
	  .help = "ssd_write_bytes / app_write_bytes; in both WAFs, a command's own files and background load are left out" },
	{ "waf_nand", "NAND WAF", UNIT_RATIO, LOWER, formula_waf_nand,
	  .help = "nand_write_bytes / smart_write_bytes, if the logs have settled and are good to 5%" },
	{ "tlb_flush_share", "TLB-flush share", UNIT_FRACTION, LOWER, formula_tlb_share,
	  .help = "Share of non-idle samples, on all CPUs, whose call chain is in a TLB flush; a lower bound", .timed = true },
	{ "tlb_flush_ns_per_lookup", "TLB flush a lookup", UNIT_NS, LOWER, formula_tlb_ns,
	  .help = "The same samples as CPU time for each lookup", .timed = true },
	{ "tlb_shootdowns", "TLB shootdowns", UNIT_COUNT, LOWER, formula_change, "interrupts.tlb",
	  .help = "Remote flushes received, on all CPUs" },
	PERCENTILE("step_p50_ns", "Step P50", "step_histogram", HISTOGRAM_STEP, 0.5, "Median time of a whole training step"),
	PERCENTILE("step_p99_ns", "Step P99", "step_histogram", HISTOGRAM_STEP, 0.99, "Its 99th percentile; needs 1,000 steps"),
	PERCENTILE("step_p999_ns", "Step P99.9", "step_histogram", HISTOGRAM_STEP, 0.999, "Its 99.9th; needs 10,000 steps"),
	PERCENTILE("access_p50_ns", "Access P50", "access_histogram", HISTOGRAM_ACCESS, 0.5,
		   "Median time to read one sampled row, without prefetch, faults included"),
	PERCENTILE("access_p99_ns", "Access P99", "access_histogram", HISTOGRAM_ACCESS, 0.99, "Its 99th percentile"),
	PERCENTILE("access_p999_ns", "Access P99.9", "access_histogram", HISTOGRAM_ACCESS, 0.999, "Its 99.9th"),
	PERCENTILE("access_p9999_ns", "Access P99.99", "access_histogram", HISTOGRAM_ACCESS, 0.9999, "Its 99.99th"),
	{ "lookups_per_s", "Lookups/s", UNIT_PER_S, HIGHER, formula_per_second, "work.lookups", .of = formula_change,
	  .help = "Throughput, index generation included", .timed = true },
	{ "drive_life_days", "Drive life", UNIT_DAYS, HIGHER, formula_drive_life,
	  .help = "Projection: a new drive's endurance over the measured write rate", .timed = true },

	{ "slowdown", "Slowdown", UNIT_RATIO, LOWER, formula_slowdown,
	  .help = "Measured time for the same work, over its time in fast memory alone (the policy all-fast or fast-only)", .timed = true },
	{ "modelled_slowdown", "Modelled slowdown", UNIT_RATIO, LOWER, formula_modelled_slowdown,
	  .help = "Model: memory time from the access shares, the bytes moved and [costs], over that of fast memory alone" },
	{ "fast_access_share", "From fast", UNIT_FRACTION, HIGHER, formula_access_share, .place = PLACE_FAST,
	  .help = "The share of lookups whose row was in the fast tier when it was wanted" },
	{ "slow_access_share", "From slow", UNIT_FRACTION, LOWER, formula_access_share, .place = PLACE_SLOW,
	  .help = "The share whose row was in the slow tier" },
	{ "pool_access_share", "From the pool", UNIT_FRACTION, LOWER, formula_access_share, .place = PLACE_POOL,
	  .help = "The share whose row was in the pool" },
	{ "ssd_access_share", "From the SSD", UNIT_FRACTION, LOWER, formula_access_share, .place = PLACE_SSD,
	  .help = "The share whose row was on the drive; the four shares add up to 1" },
	{ "best_fast_access_share", "Best fixed placement", UNIT_FRACTION, NEITHER, formula_best_fast_share,
	  .help = "Computed: the fast_access_share of the window's most used pages, had they been in the fast tier throughout" },
	{ "pingpong_bytes", "Ping-pong", UNIT_BYTES, LOWER, formula_pingpong,
	  .help = "Estimate: data that went from one memory tier to another and back within the window, counted one way" },
	{ "recovery_ns", "Recovery", UNIT_NS, LOWER, formula_recovery,
	  .help = "From the hot set's last move, or a slow start, until the fast share is within a tenth of where it settles", .timed = true },
	{ "lookups", "Lookups", UNIT_COUNT, NEITHER, formula_change, "work.lookups",
	  .help = "Rows read in the measured window" },
	{ "window_ns", "Window", UNIT_NS, NEITHER, formula_change, "work.run_ns",
	  .help = "Length of the measured window", .timed = true },
	{ "app_write_bytes", "Application writes", UNIT_BYTES, NEITHER, formula_change, "work.app_write_bytes",
	  .help = "Updated lookups times the bytes of a row and its optimizer state" },
	{ "ingest_bytes", "Input loaded", UNIT_BYTES, NEITHER, formula_change, "work.ingest_bytes",
	  .help = "Input batches loaded; on neither side of a WAF" },
	{ "migrate_bytes", "Migrated", UNIT_BYTES, LOWER, formula_migrate,
	  .help = "Copied between memory tiers: demote_bytes + promote_bytes" },
	{ "demote_bytes", "Demoted", UNIT_BYTES, LOWER, formula_demote,
	  .help = "pgdemote_*; and DAMON's moves, explicit ones and a store's copies to the slow tier" },
	{ "promote_bytes", "Promoted", UNIT_BYTES, LOWER, formula_promote,
	  .help = "pgpromote_success; and the same three to the fast tier" },
	{ "migrate_other_bytes", "Other migration", UNIT_BYTES, LOWER, formula_migrate_other,
	  .help = "The rest of pgmigrate_success: compaction, socket to socket, others' moves" },
	{ "swap_out_bytes", "Swapped out", UNIT_BYTES, LOWER, formula_pages, "vmstat.pswpout",
	  .help = "pswpout" },
	{ "swap_in_bytes", "Swapped in", UNIT_BYTES, LOWER, formula_pages, "vmstat.pswpin",
	  .help = "pswpin, read-ahead included" },
	{ "ssd_write_bytes", "SSD writes", UNIT_BYTES, LOWER, formula_ssd_writes,
	  .help = "Block-layer writes to the drive under test, by anyone" },
	{ "ssd_other_write_bytes", "Other SSD writes", UNIT_BYTES, LOWER, formula_other_writes,
	  .help = "The part of ssd_write_bytes that was neither swap nor a store's log: other writers, or a mirror" },
	{ "ssd_tiering_write_bytes", "SSD writes in the WAF", UNIT_BYTES, LOWER, formula_tiering_writes,
	  .help = "ssd_write_bytes or, for a command or beside background load, the part of it that was swap or a store's log" },
	{ "ssd_read_bytes", "SSD reads", UNIT_BYTES, LOWER, formula_change, "block.read_bytes",
	  .help = "Block-layer reads from it, by anyone" },
	{ "ssd_refill_bytes", "SSD refills", UNIT_BYTES, LOWER, formula_refill,
	  .help = "Evicted data read back from it: swap-ins, and a store's reads" },
	{ "evicted_return_share", "Evicted pages that came back", UNIT_FRACTION, LOWER, formula_return_share,
	  .help = "Of all evictions to swap from the fill to the window's end, the share that was read back by then" },
	{ "smart_write_bytes", "SMART writes", UNIT_BYTES, LOWER, formula_smart,
	  .help = "NVMe data units written, to all of the drive's namespaces; good to 512,000 bytes a drive" },
	{ "nand_write_bytes", "NAND writes", UNIT_BYTES, LOWER, formula_nand,
	  .help = "Media writes, from the OCP, FDP or endurance-group log" },
	{ "ssd_write_bytes_per_s", "SSD write rate", UNIT_BYTES_PER_S, LOWER, formula_per_second, .of = formula_ssd_writes,
	  .help = "ssd_write_bytes over the window's length", .timed = true },
	{ "migrate_bytes_per_lookup", "Migrated a lookup", UNIT_BYTES, LOWER, formula_per_lookup, .of = formula_migrate,
	  .help = "migrate_bytes / lookups" },
	{ "ssd_write_bytes_per_lookup", "SSD writes a lookup", UNIT_BYTES, LOWER, formula_per_lookup, .of = formula_tiering_writes,
	  .help = "ssd_tiering_write_bytes / lookups" },
	{ "ssd_refill_bytes_per_lookup", "SSD refills a lookup", UNIT_BYTES, LOWER, formula_per_lookup, .of = formula_refill,
	  .help = "ssd_refill_bytes / lookups" },

	{ "resident_fast_bytes", "In the fast tier", UNIT_BYTES, NEITHER, formula_resident, .tier = TIER_FAST,
	  .help = "Workload memory on the fast nodes at the end, from a sample of its pages" },
	{ "resident_slow_bytes", "In the slow tier", UNIT_BYTES, NEITHER, formula_resident, .tier = TIER_SLOW,
	  .help = "The same on the slow nodes" },
	{ "swapped_bytes", "In swap", UNIT_BYTES, NEITHER, formula_swapped,
	  .help = "The same in swap" },
	{ "cgroup_write_bytes", "Worker's SSD writes", UNIT_BYTES, LOWER, formula_change, "cgroup.write_bytes",
	  .help = "Writes to the drive under test charged to the worker's cgroup" },
	{ "psi_memory_some_share", "Memory stall, some", UNIT_FRACTION, LOWER, formula_stall_share, "psi.memory_some_us",
	  .help = "Share of time in which some task on the host stalled on memory", .timed = true },
	{ "psi_memory_full_share", "Memory stall, full", UNIT_FRACTION, LOWER, formula_stall_share, "psi.memory_full_us",
	  .help = "Share of time in which all did", .timed = true },
	{ "psi_io_some_share", "I/O stall, some", UNIT_FRACTION, LOWER, formula_stall_share, "psi.io_some_us",
	  .help = "Share of time in which some task on the host stalled on I/O", .timed = true },
	{ "cycles", "Cycles", UNIT_COUNT, LOWER, formula_perf_counter, "perf.cycles",
	  .help = "The worker's CPU cycles", .timed = true },
	{ "instructions", "Instructions", UNIT_COUNT, LOWER, formula_perf_counter, "perf.instructions",
	  .help = "The worker's instructions" },
	{ "dtlb_misses", "dTLB misses", UNIT_COUNT, LOWER, formula_perf_counter, "perf.dtlb_misses",
	  .help = "The worker's data-TLB load misses" },
	{ "major_faults", "Major faults", UNIT_COUNT, LOWER, formula_perf_counter, "perf.major_faults",
	  .help = "The worker's page faults that waited for I/O" },
	{ "minor_faults", "Minor faults", UNIT_COUNT, LOWER, formula_perf_counter, "perf.minor_faults",
	  .help = "Its other page faults" },
	{ "other_cpu_cores", "Other programs' CPU", UNIT_RATIO, LOWER, formula_other_cpu,
	  .help = "Cores kept busy by programs other than tierbench and the kernel's threads", .timed = true },
	{ "supervisor_cpu_share", "Supervisor's CPU", UNIT_FRACTION, LOWER, formula_supervisor_share,
	  .help = "Share of one core used by the supervisor and its collectors; not by sampling interrupts",
	  .timed = true },
	{ "lost_samples", "Samples lost", UNIT_COUNT, LOWER, formula_change, "tlb.lost_samples",
	  .help = "Call-chain samples that the kernel dropped" },

	{ "ingest_bytes_per_s", "Input rate", UNIT_BYTES_PER_S, HIGHER, formula_per_second, "work.ingest_bytes", .of = formula_change,
	  .help = "ingest_bytes over the window's length", .timed = true, .needs = &input },
	SHARE("batch_landed_slow_share", "Landed in slow", NEITHER, "batch_pages_landed_slow", "batch_pages", input, false,
	      "Of a batch's pages, the share below the fast tier once it was loaded"),
	SHARE("batch_demoted_share", "Demoted before use", LOWER, "batch_pages_demoted", "batch_pages", input, false,
	      "The share that landed in the fast tier, and was in a lower one when its step began"),
	SHARE("batch_swapped_share", "Swapped before use", LOWER, "batch_pages_swapped", "batch_pages", input, false,
	      "The share that was in swap by then"),
	SHARE("batch_stall_share", "Stalled on its pages", LOWER, "batch_stall_ns", "run_ns", input, true,
	      "The share of the window spent on the first touch of each page of a batch, faults included"),
	SHARE("input_wait_share", "Waited for input", LOWER, "input_wait_ns", "run_ns", input, true,
	      "The share of the window in which the next batch was not loaded yet"),

	SHARE("accelerator_hit_share", "Hits", HIGHER, "cache_hits", "cache_lookups", accelerator, false,
	      "The share of lookups that never reached the host's memory"),
	TALLY("accelerator_fill_bytes", "Read from the host", UNIT_BYTES, LOWER, "cache_fill_bytes", accelerator,
	      "Rows copied into the accelerator's cache, or read where they lie; in no WAF"),
	TALLY("accelerator_writeback_bytes", "Written to the host", UNIT_BYTES, LOWER, "cache_writeback_bytes", accelerator,
	      "Updated rows that it gave back to the host, or wrote where they lie; in no WAF"),

	{ "floor_memory_bytes", "With memory of", UNIT_BYTES, NEITHER, formula_floor_memory,
	  .help = "What the floor assumes: all the cell's tiers, or more if more was seen resident", .needs = &least },
	{ "floor_page_refill_bytes", "Refills, by page", UNIT_BYTES, NEITHER, formula_floor_refills, .grain = GRAIN_PAGE,
	  .help = "Computed: the least that any policy that moves pages must read back in this window", .needs = &least },
	{ "floor_row_refill_bytes", "Refills, by row", UNIT_BYTES, NEITHER, formula_floor_refills, .grain = GRAIN_ROW,
	  .help = "The same for one that moves rows", .needs = &least },
	{ "floor_page_write_bytes", "Writes, by page", UNIT_BYTES, NEITHER, formula_floor_writes, .grain = GRAIN_PAGE,
	  .help = "Computed: the least that any policy that moves pages must write back", .needs = &least },
	{ "floor_row_write_bytes", "Writes, by row", UNIT_BYTES, NEITHER, formula_floor_writes, .grain = GRAIN_ROW,
	  .help = "The same for one that moves rows", .needs = &least },

	{ "refill_floor_ratio", "Refills / floor", UNIT_RATIO, LOWER, formula_refill_floor_ratio,
	  .help = "ssd_refill_bytes over the floor of the policy's own grain", .needs = &distance },
	{ "write_floor_ratio", "Writes / floor", UNIT_RATIO, LOWER, formula_write_floor_ratio,
	  .help = "The same of ssd_tiering_write_bytes", .needs = &distance },
	{ "slow_bytes_for_rating", "Slow tier for the drive's rating", UNIT_BYTES, NEITHER, formula_slow_for_rating,
	  .help = "Projection: the least slow tier with which that floor's writes would let the drive last five years", .timed = true, .needs = &distance },

	{ "demote_from_fast_bytes", "Demoted from fast", UNIT_BYTES, LOWER, formula_demoted_from, .tier = TIER_FAST,
	  .help = "By reclaim, to the slow tier or, when that is full, to the pool; the kernel counts only the source", .needs = &pool },
	{ "demote_from_slow_bytes", "Demoted from slow", UNIT_BYTES, LOWER, formula_demoted_from, .tier = TIER_SLOW,
	  .help = "By reclaim, to the pool", .needs = &pool },
	{ "resident_pool_bytes", "In the pool", UNIT_BYTES, NEITHER, formula_resident, .tier = TIER_POOL,
	  .help = "Workload memory on the pool's nodes at the end", .needs = &pool },

	{ "file_write_bytes", "Its file writes", UNIT_BYTES, NEITHER, formula_file_writes, "tasks.file_write_bytes",
	  .help = "What a command and its children wrote to files on any drive, on disk yet or not; never swap", .needs = &foreign },

	{ "cxl_read_bytes", "Read", UNIT_BYTES, NEITHER, formula_cxl_lines, "cxl.read_lines",
	  .help = "What all CXL cards sent to the host, by a PMU's count of 64-byte lines", .needs = &cxl_link },
	{ "cxl_write_bytes", "Written", UNIT_BYTES, NEITHER, formula_cxl_lines, "cxl.write_lines",
	  .help = "What the host wrote to them, likewise", .needs = &cxl_link },

	{ "background_write_bytes", "Its writes", UNIT_BYTES, NEITHER, formula_change, "background.write_bytes",
	  .help = "What the background load wrote; in no WAF", .needs = &background },
	{ "background_read_bytes", "Its reads", UNIT_BYTES, NEITHER, formula_change, "background.read_bytes",
	  .help = "What it read", .needs = &background },

	PROBED("latency_ns", "Mean", UNIT_NS, LOWER, "latency_ns", latency,
	       "Mean time of a dependent load, from long runs of them, so with no timer's cost"),
	PROBED("bandwidth_bytes_per_s", "Bandwidth", UNIT_BYTES_PER_S, HIGHER, "bandwidth_bytes_per_s", bandwidth,
	       "Bytes loaded and stored each second, at the best number of threads"),
	PROBED("saturation_threads", "Threads to reach 95%", UNIT_COUNT, NEITHER, "saturation_threads", bandwidth,
	       "The fewest threads that reach 95% of that"),
	PROBED("loaded_latency_ns", "Latency at full load", UNIT_NS, LOWER, "loaded_latency_ns", loaded,
	       "Mean time of a dependent load while all other threads run flat out"),
	PROBED("loaded_bandwidth_bytes_per_s", "Bandwidth then", UNIT_BYTES_PER_S, HIGHER, "loaded_bandwidth_bytes_per_s", loaded,
	       "What all threads moved meanwhile"),
	PROBED("migrate_down_bytes_per_s", "Rate down", UNIT_BYTES_PER_S, HIGHER, "down_bytes_per_s", migration,
	       "move_pages from the CPUs' node to the memory node"),
	PROBED("migrate_up_bytes_per_s", "Rate up", UNIT_BYTES_PER_S, HIGHER, "up_bytes_per_s", migration, "The same back"),
	{ "storm_p99_ns", "P99 in the storm", UNIT_NS, LOWER, formula_quantile, "storm_histogram", .histogram = HISTOGRAM_STORM, .quantile = 0.99,
	  .help = "Of single loads from the memory node during those moves; access_p99_ns is without them", .timed = true, .needs = &migration },
	{ "storm_p9999_ns", "P99.99 in the storm", UNIT_NS, LOWER, formula_quantile, "storm_histogram", .histogram = HISTOGRAM_STORM, .quantile = 0.9999,
	  .help = "Their 99.99th percentile", .timed = true, .needs = &migration },
	{ "integrity_coverage", "Coverage", UNIT_FRACTION, HIGHER, formula_coverage,
	  .help = "The share of the node's free memory that held verified data", .needs = &integrity },
	{ "verified_bytes", "Verified", UNIT_BYTES, NEITHER, formula_verified,
	  .help = "Bytes compared over the whole trial, all without a mismatch", .needs = &integrity },
	PROBED("ssd_iops", "IOPS", UNIT_PER_S, HIGHER, "iops", drive, "fio's reads and writes a second"),
	PROBED("ssd_bytes_per_s", "Throughput", UNIT_BYTES_PER_S, HIGHER, "bytes_per_s", drive, "Their bytes"),
	PROBED("ssd_read_p99_ns", "Read P99", UNIT_NS, LOWER, "read_p99_ns", drive, "From submission to completion"),
	PROBED("ssd_write_p99_ns", "Write P99", UNIT_NS, LOWER, "write_p99_ns", drive, "The same of writes"),
	{ "calibration_bytes", "Written", UNIT_BYTES, NEITHER, formula_probed, "calibration_bytes",
	  .help = "The known amount that fio wrote", .needs = &calibration },
	{ "smart_ratio", "SMART / written", UNIT_RATIO, NEITHER, formula_smart_ratio,
	  .help = "smart_write_bytes over that; SMART can be trusted if it is within 5% of 1", .needs = &calibration },
	{ "media_ratio", "Media log / written", UNIT_RATIO, NEITHER, formula_media_ratio,
	  .help = "nand_write_bytes over that; the media log cannot be trusted if it is below 0.95", .needs = &calibration },

	{ "working_set_bytes", "Working set", UNIT_BYTES, NEITHER, formula_working_set, .needs = &working_set,
	  .help = "The memory that a program touched within run.working_set_window" },
	{ "hot_bytes", "Hot", UNIT_BYTES, NEITHER, formula_memory_of_heat, .heat = HEAT_HOT, .needs = &working_set,
	  .help = "Of that, what it touched within an eighth of the time" },
	{ "warm_bytes", "Warm", UNIT_BYTES, NEITHER, formula_memory_of_heat, .heat = HEAT_WARM, .needs = &working_set,
	  .help = "The rest of its working set" },
	{ "cold_bytes", "Cold", UNIT_BYTES, NEITHER, formula_memory_of_heat, .heat = HEAT_COLD, .needs = &working_set,
	  .help = "The rest of its memory, swapped or not" },
};
/* clang-format on */

const size_t core_metric_count = ARRAY_SIZE(core_metrics);
