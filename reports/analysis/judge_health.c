/* Judges each error counter and link by its readings before and after every sitting. */
#include "base/text.h"
#include "reports/analysis/summary.h"
#include "reports/analysis/verdicts.h"

static const json_t *card_named(const json_t *summary, const char *name)
{
	const json_t *card;
	size_t i;

	json_array_foreach(doc_get(summary, "platform.cxl_devices"), i, card)
		if (text_equal(doc_text(card, "name"), name))
			return card;
	return NULL;
}

static void judge_count(json_t *counter, bool is_corrected, double before, double after)
{
	double change = fmax(doc_number(counter, "new"), 0) + after - before;

	if (after < before) {
		verdict_worsen(counter, VERDICT_NOT_JUDGED, "the count was reset during the run");
		return;
	}
	doc_set_number(counter, "new", change);
	if (change > 0) {
		/* So that the reason counts every sitting, and a known error outranks a gap. */
		json_object_del(counter, "verdict");
		verdict_worsen(counter, is_corrected ? VERDICT_WARN : VERDICT_FAIL, "%.0f new",
		               change);
	} else if (before > 0 && !is_corrected) {
		/* A poisoned page is retired, so no later run can meet it again. */
		verdict_worsen(counter, VERDICT_WARN, "%.0f from before the run", before);
	}
}

static void judge_warnings(json_t *counter, double before, double after)
{
	unsigned int old = (unsigned int)fmin(fabs(before), 255),
		     now = (unsigned int)fmin(fabs(after), 255);

	if (now & ~old)
		verdict_worsen(counter, VERDICT_FAIL, "%#04x came on", now & ~old);
	else if (now)
		verdict_worsen(counter, VERDICT_WARN, "%#04x was on before the run too", now);
}

/* What was asked for is about the cards under test; any other link is held to its own best. */
static double expected_link(const json_t *summary, const json_t *reading, const char *field)
{
	const json_t *card = card_named(summary, doc_text(reading, "subject"));
	double asked = doc_number(doc_get(summary, "device"), field);

	if (doc_get(reading, "best"))
		return doc_number(reading, "best");
	return isnan(asked) || summary_card_is_aside(summary, doc_text(card, "name"))
	               ? doc_number(doc_get(card, "capable_link"), field)
	               : asked;
}

bool summary_card_is_aside(const json_t *summary, const char *name)
{
	const json_t *nodes = doc_get(card_named(summary, name), "nodes"), *cell;
	size_t i;

	json_array_foreach(doc_get(summary, "cells"), i, cell)
		if (doc_get(cell, "pair") && doc_lists(nodes, doc_get(cell, "pair.memory_node")))
			return false;
	return json_array_size(nodes);
}

static void judge_link(json_t *counter, double expected, double before, double after)
{
	doc_set_number(counter, "expected", expected);
	if (after < before)
		verdict_worsen(counter, VERDICT_FAIL, "down-trained from %g to %g during the run",
		               before, after);
	else if (before < expected)
		verdict_worsen(counter, VERDICT_FAIL, "down-trained to %g, where %g is expected",
		               before, expected);
	else if (isnan(expected))
		verdict_worsen(
			counter, VERDICT_NOT_JUDGED,
			"its best is not known; set device.link_speed and device.link_width");
}

static void judge_sitting(const json_t *summary, const json_t *sitting, json_t *counter)
{
	const char *name = doc_text(counter, "name");
	const json_t *first = json_object_get(doc_get(sitting, "before"), name),
		     *last = json_object_get(doc_get(sitting, "after"), name);
	double before = doc_number(first, "value"), after = doc_number(last, "value");
	bool is_link = text_equal(doc_text(counter, "kind"), "link");

	doc_set_number(counter, "after", after);
	if (isnan(before))
		verdict_worsen(counter, VERDICT_NOT_JUDGED, "%s",
		               first ? doc_text(first, "why")
		                     : "it was absent when the run was resumed");
	else if (!doc_get(sitting, "after"))
		verdict_worsen(counter, VERDICT_NOT_JUDGED,
		               "the run was killed before it was read again");
	else if (isnan(after))
		verdict_worsen(counter, is_link ? VERDICT_FAIL : VERDICT_NOT_JUDGED, "%s",
		               is_link ? "the link went down during the run"
		                       : "it could not be read after the run");
	else if (is_link)
		judge_link(
			counter,
			expected_link(summary, first, strstr(name, "width") ? "lanes" : "gt_per_s"),
			before, after);
	else if (doc_flag(first, "is_state"))
		judge_warnings(counter, before, after);
	else
		judge_count(counter, doc_flag(first, "is_corrected"), before, after);
}

void summary_add_health(json_t *summary, const json_t *sittings)
{
	json_t *reading, *sitting;
	const char *name;
	size_t i;

	json_object_foreach(doc_get(json_array_get(sittings, 0), "before"), name, reading) {
		json_t *counter = doc_append_object(summary, "health");

		doc_set_text(counter, "name", "%s", name);
		doc_set_text(counter, "kind", "%s", doc_text(reading, "kind"));
		doc_set_text(counter, "subject", "%s", doc_text(reading, "subject"));
		doc_set_text(counter, "verdict", "pass");
		doc_set_number(counter, "before", doc_number(reading, "value"));
		json_array_foreach(sittings, i, sitting)
			judge_sitting(summary, sitting, counter);
	}
}

char *summary_health_headline(const json_t *summary)
{
	const json_t *counter;
	char *text = NULL;
	size_t i;

	json_array_foreach(doc_get(summary, "health"), i, counter)
		if (verdict_of(counter) == VERDICT_FAIL || doc_number(counter, "new") > 0)
			text_append(&text, " ", "%s: %s.", doc_text(counter, "name"),
			            doc_text(counter, "reason"));
	return text;
}
