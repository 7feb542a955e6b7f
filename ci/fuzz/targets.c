#include "ci/fuzz/targets.h"

#include <assert.h>
#include <ftw.h>
#include <libgen.h>

#include "base/file.h"
#include "collectors/collectors.h"
#include "collectors/tlb_symbols.h"
#include "doctor/doctor.h"
#include "reports/pages/doctor.h"
#include "reports/run_report.h"
#include "run/manifest.h"
#include "run/plan/describe.h"
#include "run/plan/estimate.h"
#include "run/plan/planner.h"
#include "sys/kfile.h"
#include "sys/process/process.h"
#include "workloads/streams/locality.h"
#include "workloads/streams/requests/request_trace.h"
#include "workloads/types.h"

#define LOG_LINES_MAX 10000
#define MARK "==> "
#define PATH_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789_./:-"

static void write_file(const char *folder, const char *name, const char *text, size_t length)
{
	auto_free char *path = xasprintf("%s/%s", folder, name);
	auto_free char *parent = xstrdup(path);
	auto_file FILE *file = NULL;
	struct error ignored;

	file_make_folders(dirname(parent), 0700, &ignored);
	file = fopen(path, "w");
	if (file)
		fwrite(text, 1, length, file);
}

static void unpack(const char *folder, const char *text)
{
	for (const char *at = strstr(text, MARK), *next; at; at = next) {
		size_t length = strspn(at += strlen(MARK), PATH_LETTERS);
		auto_free char *name = must(strndup(at, MIN(length, 200)));
		const char *body = at + length + (at[length] == '\n');

		next = strstr(body, MARK);
		if (!strstr(name, ".."))
			write_file(folder, name, body, next ? (size_t)(next - body) : strlen(body));
	}
}

static int remove_inside(const char *path, UNUSED const struct stat *info, UNUSED int kind,
                         struct FTW *walk)
{
	return walk->level ? remove(path) : 0;
}

/* A refusal says what is wrong, and has the status of one. */
static bool conclude(const char *folder, int result, const struct error *err)
{
	assert(result == 0 || (*err->what && (err->status == STATUS_BAD_INPUT ||
	                                      err->status == STATUS_CANNOT_RUN)));
	nftw(folder, remove_inside, 16, FTW_DEPTH | FTW_PHYS);
	return result == 0;
}

static int plan_on(const struct machine *machine, const struct profile *profile, struct error *err)
{
	CLEANUP(plan_free) struct plan plan = { 0 };
	auto_file FILE *nowhere = must(fopen("/dev/null", "w"));
	CLEANUP(manifest_free) struct manifest manifest = { 0 };
	struct cost total;

	TRY(plan_make(&plan, &(struct plan_request){ profile, machine, "/ssd" }, err));
	total = estimate_plan(&plan).total;
	assert(total.ns.least <= total.ns.most &&
	       total.write_bytes.least <= total.write_bytes.most);
	describe_plan(nowhere, &plan, NULL);
	manifest = manifest_of_plan(&plan, NULL);
	return 0;
}

bool fuzz_profile(const char *folder, const char *text)
{
	struct node nodes[] = { { 0, 4, 0, true, NODE_DRAM, 64 * GIB, 60 * GIB, 110, 300e9 },
		                { 2, 22, 0, false, NODE_CXL, 32 * GIB, 31 * GIB, 250, 30e9 } };
	struct cpu cpus[] = { { 0 }, { 1 } };
	auto_json json_t *knobs =
		json_pack("{ssss}", "demotion_enabled", "false", "numa_balancing", "1");
	const struct machine machine = {
		.root = KFILE_NO_ROOT,
		.topology = { nodes, 2, cpus, 2, 4096, 2 * MIB },
		.privileged = true,
		.weighted_interleave = true,
		.cgroup_memory = true,
		.cgroup_io = true,
		.knobs = knobs,
	};
	auto_free char *path = xasprintf("%s/p.ini", folder);
	CLEANUP(profile_free) struct profile profile = { 0 };
	struct error err;
	int result;

	write_file(folder, "p.ini", text, strlen(text));
	result = profile_load(&profile,
	                      &(struct profile_request){ path, NULL, false, workload_types }, &err);
	assert(result == 0 || err.status == STATUS_BAD_INPUT);
	return conclude(folder, result ?: plan_on(&machine, &profile, &err), &err);
}

/* A small file may decompress to any size. */
static int read_some(struct log *log, struct error *err)
{
	int found = 1;

	for (int line = 0; found > 0 && line < LOG_LINES_MAX; line++) {
		found = log_next(log, err);
		for_each(lookup, log->lookups, found > 0 ? log->count : 0)
			assert(lookup->table < (log->layout.is_click_log ? log->layout.table_count
			                                                 : STREAM_TABLES_MAX));
	}
	return found ? MIN(found, 0) : log_file_rewind(&log->file, err) ?: MIN(log_next(log, err), 0);
}

bool fuzz_log_bytes(const char *folder, const char *bytes, size_t size)
{
	auto_free char *path = xasprintf("%s/log", folder);
	auto_words struct words columns = { 0 };
	CLEANUP(locality_free) struct locality locality = { 100 };
	CLEANUP(log_close) struct log log = { 0 };
	struct error err;
	int result;

	write_file(folder, "log", bytes, size);
	log_recognize(path);
	if (memchr(bytes, '{', MIN(size, 1))) {
		struct request_survey survey;

		result = request_trace_survey(path, &survey, &err);
		assert(survey.blocks <= size);
		schema_free(&request_survey_schema, &survey);
		return conclude(folder, result, &err);
	}
	/* Chosen columns take another way through the layout. */
	words_add(&columns, "1-2");
	if (log_open(&log, path, &(struct log_options){ &columns }, &err) == 0)
		read_some(&log, &err);
	log_close(&log);
	result = log_open(&log, path, &(struct log_options){ &(struct words){ 0 } }, &err);
	if (result == 0)
		result = log_bytes_are_compressed(&log.file.bytes)
		                 ? read_some(&log, &err)
		                 : locality_add_log(&locality, &log, &err);
	assert(locality.distinct_rows <= locality.lookups && locality.lookups <= size);
	return conclude(folder, result, &err);
}

bool fuzz_log(const char *folder, const char *text)
{
	return fuzz_log_bytes(folder, text, strlen(text));
}

/* What a trial reads, and doctor does not. */
static void read_trial_files(const char *root)
{
	const struct collector_target target = { root, &(struct storage){ .top = "259:0" },
		                                 .cgroup = "/sys/fs/cgroup/job", .worker = 7 };
	auto_free char *path = xasprintf("%s/proc/kallsyms", root);
	auto_file FILE *kallsyms = fopen(path, "r");
	CLEANUP(tlb_symbols_free) struct tlb_symbols symbols = { 0 };
	auto_json json_t *out = json_object();
	struct error ignored;

	cgroup_collector.read(NULL, &target, READING_EDGE, out, &ignored);
	tasks_collector.read(NULL, &target, READING_EDGE, out, &ignored);
	if (kallsyms && tlb_symbols_load(&symbols, kallsyms, &ignored) == 0)
		tlb_symbols_classify(&symbols, (uint64_t[]){ 0x210 }, 1);
}

bool fuzz_kernel(const char *folder, const char *text)
{
	CLEANUP(machine_free) struct machine machine = { 0 };
	CLEANUP(profile_free) struct profile profile = { 0 };
	auto_file FILE *nowhere = must(fopen("/dev/null", "w"));
	CLEANUP(diagnosis_free) struct diagnosis diagnosis = { 0 };
	CLEANUP(document_free) struct document doc = { 0 };
	struct error err;
	int result;

	unpack(folder, text);
	result = profile_load(&profile, &(struct profile_request){ "ledger", NULL, true, workload_types }, &err)
	         ?: machine_load(folder, &machine, &err)
	         ?: doctor_examine(&(struct doctor){ &machine, &profile, collectors, "/ssd" }, &diagnosis, &err);
	assert(result == 0);
	for_each_node(node, &machine.topology)
		assert(*node->evidence && node->available_bytes <= node->bytes);
	doctor_page(&doc, &diagnosis);
	format_text.write(nowhere, &(struct report){ &doc });
	json_decref(diagnosis_to_json(&diagnosis));
	read_trial_files(folder);
	return conclude(folder, plan_on(&machine, &profile, &err), &err);
}

static int render_all(const struct record *record, struct error *err)
{
	auto_summary struct summary summary = { 0 };

	TRY(run_summarize(record, &summary, err));
	summary_exit_status(&summary);
	for (const struct format *const *format = formats; *format; format++) {
		auto_free char *text = NULL;

		TRY(run_render(*format, &summary, record, "", &text, err));
		/* The seeds have this in their names. */
		assert(*format != &format_html || !strstr(text, "<blink"));
	}
	return 0;
}

bool fuzz_record(const char *folder, const char *text)
{
	CLEANUP(record_free) struct record record = { 0 };
	struct error err;

	unpack(folder, text);
	return conclude(folder, record_open(&record, folder, &err) ?: render_all(&record, &err),
	                &err);
}
