/* The Open Compute Project's diagnostic output, 2.0: a step for each cell, check and card's log. */
#include <time.h>

#include "model/record/record.h"
#include "model/summary/summary.h"
#include "reports/formats/format.h"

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

static json_t *text_or_empty(const char *text)
{
	return doc_new_text(text ?: "");
}

static void set_if_known(json_t *object, const char *key, const char *text)
{
	if (text && *text)
		doc_set_text(object, key, "%s", text);
}

static json_t *add_hardware(json_t *dut, const char *type, const char *name, const char *serial,
                            const char *firmware)
{
	json_t *info = doc_append_object(dut, "hardwareInfos");

	doc_set_text(info, "hardwareInfoId", "%s", name ?: "");
	doc_set_text(info, "name", "%s", name ?: "");
	doc_set_text(info, "partType", "%s", type);
	set_if_known(info, "serialNumber", serial);
	set_if_known(info, "version", firmware);
	return info;
}

static void write_start(struct stream *stream, const struct run_facts *run)
{
	const struct platform *platform = &run->platform;
	const char *host = platform->hostname ?: "";
	json_t *dut = json_pack("{sssss[{ss}]s[{ssssssss}]}", "dutInfoId", host, "name", host,
	                        "platformInfos", "info", platform->cpu_model ?: "", "softwareInfos",
	                        "softwareInfoId", "kernel", "name", "Linux", "version",
	                        platform->kernel ?: "", "softwareType", "SYSTEM");
	json_t *start = json_pack("{ssssso}", "version", run->tool_version ?: "", "commandLine",
	                          run->command ?: "", "dutInfo", dut);

	for_each(card, platform->cards, platform->card_count)
		set_if_known(
			add_hardware(dut, "CXL memory", card->name, card->serial, card->firmware),
			"location", card->pci_address);
	for_each(drive, run->tiers.drives, run->tiers.drive_count)
		set_if_known(
			add_hardware(dut, "drive", drive->name, drive->serial, drive->firmware),
			"manufacturerPartNumber", drive->model);
	doc_set_text(start, "name", "tierbench %s", run->profile.name ?: "");
	json_object_update(doc_object(start, "parameters"), run->profile.settings);
	write_line(stream, "schemaVersion", json_pack("{sisi}", "major", 2, "minor", 0));
	write_of_run(stream, "testRunStart", start);
}

static json_t *new_log(const char *message)
{
	return json_pack("{ssso}", "severity", "INFO", "message", text_or_empty(message));
}

static void write_cell(struct stream *stream, const struct summary_cell *cell)
{
	write_of_step(stream, "testStepStart", json_pack("{ss}", "name", cell->facts.name ?: ""));
	for_each(entry, cell->metrics.items, cell->metrics.count)
		if (isfinite(entry->median))
			write_of_step(stream, "measurement",
			              json_pack("{sssosss{sbsb}}", "name", entry->metric->name,
			                        "value", doc_new_number(entry->median), "unit",
			                        metric_unit_name(entry->metric), "metadata",
			                        "emulated", entry->emulated, "lower_bound",
			                        entry->lower_bound));
	if (cell_is_valid(cell)) {
		end_step(stream, "COMPLETE");
	} else if (cell_has_failed(cell)) {
		write_of_step(stream, "error",
		              json_pack("{ssso}", "symptom", trial_status_name(cell->status),
		                        "message", text_or_empty(cell->reason)));
		end_step(stream, "ERROR");
	} else {
		write_of_step(stream, "log", new_log(cell->reason));
		end_step(stream, "SKIP");
	}
}

static void add_validator(json_t *measurement, const char *type, double limit)
{
	if (isfinite(limit))
		json_array_append_new(
			doc_array(measurement, "validators"),
			json_pack("{ssso}", "type", type, "value", doc_new_number(limit)));
}

/* The id that write_start() gave the card or drive of that name; or NULL if it is neither. */
static const char *hardware_id(const struct run_facts *run, const char *name)
{
	for_each(drive, run->tiers.drives, run->tiers.drive_count)
		if (name && text_same(drive->name, name))
			return name;
	return platform_card(&run->platform, name) ? name : NULL;
}

/* A node's figures are those of its card, unless several are interleaved in it. */
static const char *card_of_node(const struct summary *summary, int node)
{
	const struct qualification *whole = summary->qualification;

	for (size_t i = 0; whole && i < whole->region_count; i++)
		if (whole->regions[i].node == node && whole->regions[i].card_count == 1)
			return whole->regions[i].cards[0].name;
	return NULL;
}

static const char *hardware_of(const struct summary *summary, const struct check_result *result)
{
	const struct recorded_pair *pair =
		result->has_cell ? summary->cells[result->cell].facts.pair : NULL;

	if (result->counter)
		return hardware_id(&summary->run, result->counter->subject);
	if (result->card)
		return result->card->name;
	if (result->region)
		return card_of_node(summary, result->region->node);
	return pair ? card_of_node(summary, pair->memory_node) : NULL;
}

static void write_measurement(struct stream *stream, const struct planned_check *check,
                              const struct check_result *result, const char *hardware)
{
	json_t *measurement;

	if (result->judgement.verdict == VERDICT_NOT_JUDGED || !result->has_value ||
	    !isfinite(result->value))
		return;
	measurement = json_pack("{soso}", "name", text_or_empty(result->subject), "value",
	                        doc_new_number(result->value));
	set_if_known(measurement, "hardwareInfoId", hardware);
	if (check->has_metric) {
		add_validator(measurement, "GREATER_THAN_OR_EQUAL", check->min);
		add_validator(measurement, "LESS_THAN_OR_EQUAL", check->max);
	}
	write_of_step(stream, "measurement", measurement);
}

/* `hardware` may be NULL. */
static void write_diagnosis(struct stream *stream, const char *name,
                            const struct judgement *judgement, const char *hardware)
{
	static const char *const types[VERDICT_COUNT] = {
		[VERDICT_NOT_JUDGED] = "UNKNOWN",
		[VERDICT_PASS] = "PASS",
		[VERDICT_WARN] = "PASS",
		[VERDICT_FAIL] = "FAIL",
	};
	json_t *diagnosis = json_pack("{ss}", "type", types[judgement->verdict]);

	doc_set_text(diagnosis, "verdict", "%s-%s", name, verdict_name(judgement->verdict));
	set_if_known(diagnosis, "message", judgement->reason);
	set_if_known(diagnosis, "hardwareInfoId", hardware);
	write_of_step(stream, "diagnosis", diagnosis);
}

/* Its diagnosis names the part that decided it, which for a pass is none. */
static void write_check(struct stream *stream, const struct summary *summary,
                        const struct check *check)
{
	const char *name = check->planned.name ?: "", *culprit = NULL;

	write_of_step(stream, "testStepStart", json_pack("{ss+}", "name", "check ", name));
	for_each(result, check->results, check->result_count) {
		write_measurement(stream, &check->planned, result, hardware_of(summary, result));
		if (check->judgement.part == &result->judgement)
			culprit = hardware_of(summary, result);
	}
	write_diagnosis(stream, name, &check->judgement, culprit);
	end_step(stream, "COMPLETE");
}

static void write_findings(struct stream *stream, const struct summary *summary,
                           const struct health_result *counter)
{
	write_of_step(stream, "testStepStart",
	              json_pack("{so}", "name", text_or_empty(counter->name)));
	for_each(finding, counter->findings, counter->finding_count)
		if (finding->judgement.reason)
			write_diagnosis(stream, health_kind_names[counter->kind],
			                &finding->judgement,
			                hardware_id(&summary->run, counter->subject));
	end_step(stream, "COMPLETE");
}

/* SKIP is for a run that found no hardware to test, or that was told to stop. */
static bool was_skipped(const struct summary *summary)
{
	const struct qualification *whole = summary->qualification;

	if (summary_exit_status(summary) != STATUS_OK)
		return summary->run.stopped_by == STOP_SIGNAL;
	return summary->run.platform.emulated || (whole && !whole->region_count);
}

/* The format allows a result only of a run that is COMPLETE, and none other may lack one. */
static void write_end(struct stream *stream, const struct summary *summary)
{
	enum exit_status status = summary_strict_exit_status(summary);
	bool has_failed = status == STATUS_CORRUPTION || status == STATUS_CHECK_FAILED;
	const char *ending = "COMPLETE", *result = "PASS";

	for_each(check, summary->checks, summary->check_count)
		has_failed |= check->judgement.verdict == VERDICT_FAIL;
	if (has_failed) {
		result = "FAIL";
	} else if (status != STATUS_OK) {
		ending = was_skipped(summary) ? "SKIP" : "ERROR";
		result = "NOT_APPLICABLE";
	}
	write_of_run(stream, "log", new_log(summary->headline));
	if (!has_failed && status != STATUS_OK && !was_skipped(summary))
		write_of_run(stream, "error",
		             json_pack("{ssso}", "symptom", "no-verdict", "message",
		                       text_or_empty(summary->headline)));
	write_of_run(stream, "testRunEnd", json_pack("{ssss}", "status", ending, "result", result));
}

/* A damaged record may have any duration, or none. */
static void set_time(struct stream *stream, const char *started, double after_ns)
{
	double start_s = record_time_seconds(started);
	time_t seconds = (time_t)(isnan(start_s) ? 0 : start_s) +
	                 (time_t)(fmin(fmax(after_ns, 0), 0x1p63) / 1e9);
	struct tm parts;

	strftime(stream->timestamp, sizeof(stream->timestamp), RECORD_TIME_FORMAT,
	         gmtime_r(&seconds, &parts));
}

/* Trials are interleaved, so no step has a time of its own: all bear that of the run's end. */
static void write_ocp(FILE *out, const struct report *report)
{
	const struct summary *summary = report->summary;
	struct stream stream = { out };

	set_time(&stream, summary->run.started, 0);
	write_start(&stream, &summary->run);
	set_time(&stream, summary->run.started, summary->run.duration_ns);
	for_each(cell, summary->cells, summary->cell_count)
		write_cell(&stream, cell);
	for_each(check, summary->checks, summary->check_count)
		write_check(&stream, summary, check);
	for_each(counter, summary->health, summary->health_count)
		if (counter->finding_count)
			write_findings(&stream, summary, counter);
	write_end(&stream, summary);
}

const struct format format_ocp = { "ocp", ".jsonl", FORMAT_OF_SUMMARY, write_ocp };
