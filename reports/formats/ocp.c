/* The Open Compute Project's diagnostic output, 2.0: a step for each cell, and one for each check.
 */
#include <time.h>

#include "reports/analysis/verdicts.h"
#include "reports/formats/formats.h"

struct stream {
	FILE *out;
	char timestamp[32];
	uint64_t lines, step;
};

/* Takes over `content`. */
static void write_line(struct stream *stream, const char *kind, json_t *content)
{
	auto_json json_t *line =
		json_pack("{sosIss}", kind, content, "sequenceNumber", (json_int_t)stream->lines++,
	                  "timestamp", stream->timestamp);
	auto_free char *text = doc_dump(line, false);

	fputs(text, stream->out);
}

static void write_of_run(struct stream *stream, const char *kind, json_t *content)
{
	write_line(stream, "testRunArtifact", json_pack("{so}", kind, content));
}

static void write_of_step(struct stream *stream, const char *kind, json_t *content)
{
	json_t *artifact = json_pack("{so}", kind, content);

	doc_set_text(artifact, "testStepId", "%zu", (size_t)stream->step);
	write_line(stream, "testStepArtifact", artifact);
}

static void end_step(struct stream *stream, const char *status)
{
	write_of_step(stream, "testStepEnd", json_pack("{ss}", "status", status));
	stream->step++;
}

static void add_hardware(json_t *dut, const json_t *parts, const char *type)
{
	static const char *const fields[][2] = { { "serial", "serialNumber" },
		                                 { "firmware", "version" },
		                                 { "model", "manufacturerPartNumber" },
		                                 { "pci_address", "location" } };
	const json_t *part;
	size_t i;

	json_array_foreach(parts, i, part) {
		json_t *info = doc_append_object(dut, "hardwareInfos");

		doc_set_text(info, "hardwareInfoId", "%s", doc_text(part, "name"));
		doc_set_text(info, "name", "%s", doc_text(part, "name"));
		doc_set_text(info, "partType", "%s", type);
		for (size_t f = 0; f < ARRAY_SIZE(fields); f++)
			if (*doc_text(part, fields[f][0]))
				json_object_set(info, fields[f][1], doc_get(part, fields[f][0]));
	}
}

static void write_start(struct stream *stream, const json_t *summary)
{
	const char *host = doc_text(summary, "platform.hostname");
	json_t *dut =
		json_pack("{sssss[{ss}]s[{ssssssss}]}", "dutInfoId", host, "name", host,
	                  "platformInfos", "info", doc_text(summary, "platform.cpu_model"),
	                  "softwareInfos", "softwareInfoId", "kernel", "name", "Linux", "version",
	                  doc_text(summary, "platform.kernel"), "softwareType", "SYSTEM");
	json_t *start = json_pack("{ssssso}", "version", doc_text(summary, "tool_version"),
	                          "commandLine", doc_text(summary, "command"), "dutInfo", dut);

	add_hardware(dut, doc_get(summary, "platform.cxl_devices"), "CXL memory");
	add_hardware(dut, doc_get(summary, "tiers.drives"), "drive");
	doc_set_text(start, "name", "tierbench %s", doc_text(summary, "profile.name"));
	json_object_update(doc_object(start, "parameters"), doc_get(summary, "profile.settings"));
	write_line(stream, "schemaVersion", json_pack("{sisi}", "major", 2, "minor", 0));
	write_of_run(stream, "testRunStart", start);
}

static void write_cell(struct stream *stream, const json_t *cell)
{
	bool is_skipped = text_equal(doc_text(cell, "status"), "skipped");
	const char *name;
	json_t *entry;

	write_of_step(stream, "testStepStart", json_pack("{ss}", "name", doc_text(cell, "name")));
	json_object_foreach(doc_get(cell, "metrics"), name, entry)
		if (!isnan(doc_number(entry, "median")))
			write_of_step(stream, "measurement",
			              json_pack("{sssOsss{sbsb}}", "name", name, "value",
			                        doc_get(entry, "median"), "unit",
			                        doc_text(entry, "unit"), "metadata", "emulated",
			                        doc_flag(entry, "emulated"), "lower_bound",
			                        doc_flag(entry, "lower_bound")));
	if (is_skipped)
		write_of_step(stream, "log",
		              json_pack("{ssss}", "severity", "INFO", "message",
		                        doc_text(cell, "reason")));
	else if (!summary_cell_valid(cell))
		write_of_step(stream, "error",
		              json_pack("{ssss}", "symptom", doc_text(cell, "status"), "message",
		                        doc_text(cell, "reason")));
	end_step(stream, summary_cell_valid(cell) ? "COMPLETE" : is_skipped ? "SKIP" : "ERROR");
}

static void write_diagnosis(struct stream *stream, const char *name, const json_t *judged)
{
	static const char *const types[] = { "PASS", "PASS", "UNKNOWN", "FAIL" };
	json_t *diagnosis = json_pack("{ss}", "type", types[verdict_of(judged)]);

	doc_set_text(diagnosis, "verdict", "%s-%s", name, doc_text(judged, "verdict"));
	if (doc_get(judged, "reason"))
		json_object_set(diagnosis, "message", doc_get(judged, "reason"));
	write_of_step(stream, "diagnosis", diagnosis);
}

static void write_check(struct stream *stream, const json_t *check)
{
	static const char *const limits[][2] = { { "min", "GREATER_THAN_OR_EQUAL" },
		                                 { "max", "LESS_THAN_OR_EQUAL" } };
	auto_free char *name = xasprintf("check %s", doc_text(check, "name"));
	const json_t *result;
	size_t i;

	write_of_step(stream, "testStepStart", json_pack("{ss}", "name", name));
	json_array_foreach(doc_get(check, "cells"), i, result) {
		json_t *measurement;

		if (verdict_of(result) == VERDICT_NOT_JUDGED || isnan(doc_number(result, "value")))
			continue;
		measurement = json_pack("{sssO}", "name", doc_text(result, "subject"), "value",
		                        doc_get(result, "value"));
		for (size_t l = 0; l < ARRAY_SIZE(limits); l++)
			if (!isnan(doc_number(check, limits[l][0])))
				json_array_append_new(doc_array(measurement, "validators"),
				                      json_pack("{sssO}", "type", limits[l][1],
				                                "value",
				                                doc_get(check, limits[l][0])));
		write_of_step(stream, "measurement", measurement);
	}
	write_diagnosis(stream, doc_text(check, "name"), check);
	end_step(stream, "COMPLETE");
}

/* The format allows a result only of a run that is COMPLETE, and none other may lack one. */
static void write_end(struct stream *stream, const json_t *summary)
{
	enum exit_status status = summary_exit_status(summary);
	enum verdict worst = verdict_of(doc_get(summary, "qualification"));
	const char *ending = "COMPLETE", *result = "PASS";
	const json_t *check;
	size_t i;

	json_array_foreach(doc_get(summary, "checks"), i, check)
		worst = MAX(worst, verdict_of(check));
	if (status == STATUS_CORRUPTION || worst == VERDICT_FAIL) {
		result = "FAIL";
	} else if (status != STATUS_OK || worst == VERDICT_NOT_JUDGED) {
		ending = status == STATUS_OK ? "SKIP" : "ERROR";
		result = "NOT_APPLICABLE";
	}
	write_of_run(
		stream, "log",
		json_pack("{ssss}", "severity", "INFO", "message", doc_text(summary, "finding")));
	write_of_run(stream, "testRunEnd", json_pack("{ssss}", "status", ending, "result", result));
}

static void set_time(struct stream *stream, const json_t *summary, uint64_t after_ns)
{
	struct tm parts = { .tm_year = 70, .tm_mday = 1 };
	time_t seconds;

	strptime(doc_text(summary, "started"), "%Y-%m-%dT%H:%M:%SZ", &parts);
	seconds = timegm(&parts) + (time_t)(after_ns / 1000000000);
	strftime(stream->timestamp, sizeof(stream->timestamp), "%Y-%m-%dT%H:%M:%SZ",
	         gmtime_r(&seconds, &parts));
}

/* Trials are interleaved, so no step has a time of its own: all bear that of the run's end. */
static int write_ocp(FILE *out, const json_t *summary, UNUSED const struct record *record,
                     UNUSED struct error *err)
{
	struct stream stream = { out };
	const json_t *item;
	size_t i;

	set_time(&stream, summary, 0);
	write_start(&stream, summary);
	set_time(&stream, summary, doc_count(summary, "duration_ns"));
	json_array_foreach(doc_get(summary, "cells"), i, item)
		write_cell(&stream, item);
	json_array_foreach(doc_get(summary, "checks"), i, item)
		write_check(&stream, item);
	write_end(&stream, summary);
	return 0;
}

const struct report_format ocp_format = { "ocp", ".jsonl", write_ocp };
