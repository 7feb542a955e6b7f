/*
 * The checks of a [device] section, and the verdict on the hardware. What is judged is a region: a
 * slow node that was probed, with all the cards that are interleaved in it.
 */
#include "base/text.h"
#include "reports/analysis/summary.h"
#include "reports/analysis/verdicts.h"

/* A node may lose 1.6% to its own page descriptors. */
#define CAPACITY_TOLERANCE 0.025
#define FREE_SHARE_MIN 0.9

static void add_region(const json_t *summary, json_t *regions, json_t *id)
{
	json_t *region, *card;
	auto_free char *cards = NULL;
	size_t i;

	json_array_foreach(regions, i, region)
		if (json_equal(doc_get(region, "node"), id))
			return;
	region = json_pack("{sOs[]}", "node", id, "cards");
	json_array_append_new(regions, region);
	doc_set_number(region, "bytes", doc_number(summary_node(summary, id), "bytes"));
	json_array_foreach(doc_get(summary, "platform.cxl_devices"), i, card) {
		if (doc_lists(doc_get(card, "nodes"), id)) {
			json_array_append(doc_get(region, "cards"), card);
			if (json_array_size(doc_get(card, "nodes")) > 1)
				doc_set_flag(region, "is_uncertain", true);
		}
	}
	json_array_foreach(doc_get(region, "cards"), i, card)
		text_append(&cards, doc_flag(region, "is_uncertain") ? " or " : " + ", "%s",
		            doc_text(card, "name"));
	doc_set_text(region, "name", "node %.0f%s%s%s", doc_number(id, ""), cards ? " (" : "",
	             cards ?: "", cards ? ")" : "");
}

static json_t *add_check(json_t *summary, const char *section, const char *name)
{
	json_t *check = doc_append_object(summary, "checks");

	doc_set_text(check, "name", "%s.%s", section, name);
	return check;
}

/* What was asked for or else, where that is known, what its cards say that they have. */
static double expected_bytes(const json_t *summary, const json_t *region)
{
	const json_t *card;
	double bytes = 0;
	size_t i;

	if (doc_get(summary, "device.capacity_bytes"))
		return doc_number(summary, "device.capacity_bytes");
	json_array_foreach(doc_get(region, "cards"), i, card)
		bytes += doc_number(card, "ram_bytes");
	return bytes > 0 && !doc_flag(region, "is_uncertain") ? bytes : NAN;
}

static bool has_capacity(const json_t *summary, const json_t *regions)
{
	for (size_t i = 0; i < json_array_size(regions); i++)
		if (!isnan(expected_bytes(summary, json_array_get(regions, i))))
			return true;
	return doc_get(summary, "device.capacity_bytes");
}

static void check_capacity(json_t *summary, const json_t *regions)
{
	json_t *check = add_check(summary, "device", "capacity"), *region;
	size_t i;

	json_array_foreach(regions, i, region) {
		json_t *result = verdict_add_result(check, doc_text(region, "name"));
		double bytes = doc_number(region, "bytes"),
		       expected = expected_bytes(summary, region);

		doc_set_number(result, "value", bytes);
		doc_set_text(result, "found", "%s", units_bytes(bytes).text);
		doc_set_text(result, "wanted", "%s", units_bytes(expected).text);
		if (isnan(bytes - expected))
			verdict_worsen(result, VERDICT_NOT_JUDGED,
			               "its size, or its cards', is not known");
		else if (fabs(bytes - expected) > CAPACITY_TOLERANCE * expected)
			verdict_worsen(result, VERDICT_FAIL, "it has %s, where %s is expected",
			               units_bytes(bytes).text, units_bytes(expected).text);
	}
	if (!json_array_size(regions))
		verdict_worsen(check, VERDICT_NOT_JUDGED, "no slow memory was probed");
	verdict_conclude(check);
}

const char *summary_serial_digits(const char *serial)
{
	serial += strncasecmp(serial, "0x", 2) ? 0 : 2;
	return serial + strspn(serial, "0");
}

static bool has_serial(const json_t *serials, const char *serial)
{
	for (size_t i = 0; i < json_array_size(serials); i++)
		if (text_equal_nocase(
			    summary_serial_digits(doc_text(json_array_get(serials, i), "")),
			    summary_serial_digits(serial)))
			return true;
	return false;
}

static void require_cards(json_t *check, const json_t *regions)
{
	const json_t *region;
	size_t i;

	json_array_foreach(regions, i, region)
		if (!json_array_size(doc_get(region, "cards")))
			verdict_worsen(verdict_add_result(check, doc_text(region, "name")),
			               VERDICT_NOT_JUDGED, "the platform shows no card behind it");
	if (!json_array_size(regions))
		verdict_worsen(check, VERDICT_NOT_JUDGED, "no slow memory was probed");
}

static void check_serials(json_t *summary, const json_t *regions)
{
	json_t *check = add_check(summary, "device", "serial"), *region, *item, *result;
	const json_t *expected = doc_get(summary, "device.serials");
	auto_json json_t *found = json_array();
	bool is_hidden;
	size_t i, c;

	require_cards(check, regions);
	is_hidden = verdict_of(check) || doc_get(check, "cells");
	json_array_foreach(regions, i, region) {
		json_array_foreach(doc_get(region, "cards"), c, item) {
			const char *serial = doc_text(item, "serial");

			result = verdict_add_result(check, doc_text(item, "name"));
			doc_set_text(result, "found", "%s", *serial ? serial : "n/a");
			json_array_append(found, doc_get(item, "serial"));
			is_hidden |= !*serial;
			if (!*serial)
				verdict_worsen(result, VERDICT_NOT_JUDGED, "it shows no serial");
			else if (!has_serial(expected, serial) && doc_flag(region, "is_uncertain"))
				verdict_worsen(result, VERDICT_NOT_JUDGED,
				               "nothing says whether it is the card in node %.0f",
				               doc_number(region, "node"));
			else if (!has_serial(expected, serial))
				verdict_worsen(result, VERDICT_FAIL,
				               "its serial, %s, is not one that is expected",
				               serial);
		}
	}
	json_array_foreach(expected, i, item)
		if (!is_hidden && !has_serial(found, doc_text(item, "")))
			verdict_worsen(verdict_add_result(check, doc_text(item, "")), VERDICT_FAIL,
			               "no card that was probed has this serial");
	verdict_conclude(check);
}

/* One card's errors are the whole region's, so its name goes with them. */
static char *subject_of(const json_t *counter, const json_t *regions)
{
	const json_t *region, *card;
	size_t i, c;

	json_array_foreach(regions, i, region)
		json_array_foreach(doc_get(region, "cards"), c, card)
			if (json_array_size(doc_get(region, "cards")) > 1 &&
			    json_equal(doc_get(card, "name"), doc_get(counter, "subject")))
				return xasprintf("%s, in %s", doc_text(counter, "name"),
				                 doc_text(region, "name"));
	return xstrdup(doc_text(counter, "name"));
}

static void check_health(json_t *summary, const json_t *regions, const char *kind)
{
	json_t *check = add_check(summary, "health", kind), *counter;
	bool is_link = text_equal(kind, "link");
	size_t i;

	json_array_foreach(doc_get(summary, "health"), i, counter) {
		auto_free char *subject = subject_of(counter, regions);
		double value = doc_number(counter, doc_get(counter, "new") ? "new" : "after"),
		       expected = is_link ? doc_number(counter, "expected") : 0;
		json_t *result;

		if (!text_equal(doc_text(counter, "kind"), kind) ||
		    summary_card_is_aside(summary, doc_text(counter, "subject")))
			continue;
		result = verdict_add_result(check, subject);
		doc_set_number(result, "value", value);
		if (!isnan(value))
			doc_set_text(result, "found", "%g%s", value,
			             doc_get(counter, "new") ? " new" : "");
		if (!isnan(expected))
			doc_set_text(result, "wanted", "%g", expected);
		verdict_worsen(result, verdict_of(counter), "%s", doc_text(counter, "reason"));
	}
	if (is_link || text_equal(kind, "aer"))
		require_cards(check, regions);
	if (!doc_get(check, "cells"))
		verdict_worsen(check, VERDICT_NOT_JUDGED, "no such counter was read");
	verdict_conclude(check);
}

static bool wants_health(const json_t *summary, const char *kind)
{
	if (text_equal(kind, "smart") && !json_array_size(doc_get(summary, "tiers.drives")))
		return false;
	if (text_equal(kind, "link") &&
	    (doc_get(summary, "device.gt_per_s") || doc_get(summary, "device.lanes")))
		return true;
	return doc_flag(doc_get(summary, "device.health"), kind);
}

/* Coverage is of what was free, so it says nothing of what others held. */
static void warn_of_memory_in_use(const json_t *summary, const json_t *cell, json_t *whole)
{
	const json_t *id = doc_get(cell, "pair.memory_node");
	double share = doc_number(cell, "spec.node.free_bytes") /
	               doc_number(summary_node(summary, id), "bytes");

	if (doc_flag(cell, "pair.is_slow") && !isnan(summary_median(cell, "integrity_coverage")) &&
	    share < FREE_SHARE_MIN)
		verdict_worsen(whole, VERDICT_WARN,
		               "only %s of node %.0f was free, so the rest was not verified",
		               units_percent(share).text, doc_number(id, ""));
}

/* Of two things that are as bad, the earlier is the reason. */
static void conclude(const json_t *summary, json_t *whole)
{
	const json_t *item;
	size_t i;

	doc_set_text(whole, "verdict", "pass");
	if (doc_flag(summary, "corrupt"))
		verdict_worsen(whole, VERDICT_FAIL, "%s", doc_text(summary, "corruption"));
	if (!json_array_size(doc_get(whole, "regions")))
		verdict_worsen(whole, VERDICT_NOT_JUDGED, "%s",
		               json_array_size(doc_get(summary, "tiers.slow_nodes"))
		                       ? "no slow memory was probed"
		                       : "this machine has no slow memory tier");
	if (doc_flag(summary, "platform.emulated"))
		verdict_worsen(whole, VERDICT_NOT_JUDGED,
		               "it ran in the lab, on emulated hardware");
	if (!text_equal(doc_text(summary, "status"), "complete"))
		verdict_worsen(whole, VERDICT_NOT_JUDGED, "the run is partial: %s",
		               doc_text(summary, "reason"));
	json_array_foreach(doc_get(summary, "cells"), i, item)
		if (!summary_cell_valid(item) && !text_equal(doc_text(item, "status"), "skipped"))
			verdict_worsen(whole, VERDICT_NOT_JUDGED, "%s is %s: %s",
			               doc_text(item, "name"), doc_text(item, "status"),
			               doc_text(item, "reason"));
	json_array_foreach(doc_get(summary, "resumed"), i, item)
		if (text_equal(doc_text(item, "stopped_by"), "watchdog"))
			verdict_worsen(whole, VERDICT_NOT_JUDGED,
			               "a trial hung before the run was resumed: %s",
			               doc_text(item, "after"));
	json_array_foreach(doc_get(summary, "checks"), i, item) {
		verdict_worsen(whole, verdict_of(item), "%s", doc_text(item, "reason"));
		doc_add_count(doc_object(whole, "checks"), doc_text(item, "verdict"), 1);
	}
	json_array_foreach(doc_get(summary, "cells"), i, item)
		warn_of_memory_in_use(summary, item, whole);
	doc_set_flag(whole, "qualified", verdict_of(whole) <= VERDICT_WARN);
}

void summary_add_qualification(json_t *summary)
{
	json_t *whole, *regions, *item;
	const char *kind;
	size_t i;

	if (!doc_get(summary, "device"))
		return;
	whole = doc_object(summary, "qualification");
	regions = doc_array(whole, "regions");
	json_array_foreach(doc_get(summary, "cells"), i, item)
		if (doc_flag(item, "pair.is_slow") && doc_get(item, "pair.memory_node") &&
		    !text_equal(doc_text(item, "status"), "skipped"))
			add_region(summary, regions, doc_get(item, "pair.memory_node"));
	if (has_capacity(summary, regions))
		check_capacity(summary, regions);
	if (doc_get(summary, "device.serials"))
		check_serials(summary, regions);
	json_object_foreach(doc_get(summary, "device.health"), kind, item)
		if (wants_health(summary, kind))
			check_health(summary, regions, kind);
	conclude(summary, whole);
}

char *summary_qualification_headline(const json_t *summary)
{
	const json_t *whole = doc_get(summary, "qualification"), *region;
	auto_free char *names = NULL;
	size_t i;

	json_array_foreach(doc_get(whole, "regions"), i, region)
		text_append(&names, ", ", "%s", doc_text(region, "name"));
	switch (verdict_of(whole)) {
	case VERDICT_PASS:
		return xasprintf("Qualified: %s passed every check.", names);
	case VERDICT_WARN:
		return xasprintf("Qualified with warnings: %s. %s.", names,
		                 doc_text(whole, "reason"));
	case VERDICT_NOT_JUDGED:
		return xasprintf("No verdict, so not qualified: %s.", doc_text(whole, "reason"));
	default:
		return xasprintf("Failed: %s.", doc_text(whole, "reason"));
	}
}
