#include "reports/pages/sentences/hardware.h"

#include <inttypes.h>

#include "base/units.h"

static const struct {
	enum card_ailment ailment;
	const char *text;
} ailments[] = {
	{ AILMENT_NEEDS_REPLACEMENT, "a need for replacement" },
	{ AILMENT_MEDIA_LOST, "media that are not ready or are losing data" },
	{ AILMENT_LIFE_CRITICAL, "critical wear" },
	{ AILMENT_TEMPERATURE_CRITICAL, "a critical temperature" },
	{ AILMENT_NEEDS_MAINTENANCE, "a need for maintenance" },
	{ AILMENT_DEGRADED, "degraded performance or capacity" },
	{ AILMENT_MEDIA_AT_RISK, "media that may not keep their data" },
	{ AILMENT_LIFE_WARNING, "wear past its warning level" },
	{ AILMENT_TEMPERATURE_WARNING, "a temperature past its warning level" },
	{ AILMENT_MANY_ERRORS, "corrected errors past their warning level" },
	{ AILMENT_NEW_ERRORS, "new corrected errors" },
};

/* NULL if there are none. */
static char *list_ailments(unsigned int found)
{
	char *text = NULL;

	for_each(each, ailments, ARRAY_SIZE(ailments))
		if (found & each->ailment)
			text_append(&text, " and ", "%s", each->text);
	return text;
}

static void add_figures(char **text, const struct card_finding *finding)
{
	const struct card_health *health = &finding->entry.event.health;
	auto_free char *figures = NULL;

	if (!isnan(health->life_used_percent))
		text_append(&figures, ", ", "%.0f%% of its life used", health->life_used_percent);
	if (!isnan(health->temperature_c))
		text_append(&figures, ", ", "%.0f °C", health->temperature_c);
	if (finding->ailments & (AILMENT_MANY_ERRORS | AILMENT_NEW_ERRORS))
		text_append(&figures, ", ", "%" PRIu64 " corrected errors in all",
		            health->corrected_errors);
	if (figures)
		text_append(text, " ", "(%s)", figures);
}

static char *name_event(const struct card_event *event)
{
	static const char *const nouns[] = {
		[CARD_EVENT_OTHER] = "event of an unrecognised kind",
		[CARD_EVENT_MEDIA] = "media error",
		[CARD_EVENT_DRAM] = "DRAM error",
		[CARD_EVENT_MODULE] = "change of health",
	};
	static const char *const logs[] = { "event", "informational", "warning", "failure",
		                            "fatal" };

	if (event->kind == CARD_EVENT_POISON)
		return xasprintf("%s of poisoned memory", units_bytes((double)event->bytes).text);
	if (event->kind == CARD_EVENT_PROTOCOL)
		return xasprintf("%s CXL protocol error", event->severity >= SEVERITY_FAILURE
		                                                  ? "an uncorrectable"
		                                                  : "a corrected");
	if (event->kind == CARD_EVENT_OVERFLOW)
		return xasprintf("that its %s log overflowed and lost records",
		                 logs[event->severity]);
	if (event->kind == CARD_EVENT_HEALTH)
		return NULL;
	return xasprintf("%s %s in its %s log",
	                 event->is_uncorrectable           ? "an uncorrectable"
	                 : event->kind == CARD_EVENT_OTHER ? "an"
	                                                   : "a",
	                 nouns[event->kind], logs[event->severity]);
}

static char *name_finding(const struct card_finding *finding)
{
	auto_free char *list = list_ailments(finding->ailments);
	char *text = name_event(&finding->entry.event);

	if (list || !text)
		text_append(&text, ": ", "%s", list ?: "");
	if (finding->entry.event.has_health)
		add_figures(&text, finding);
	if (finding->entry.more)
		text_append(&text, ", ", "and then %" PRIu64 " more like it", finding->entry.more);
	return text;
}

char *hardware_card_title(const struct health_result *counter)
{
	return counter->serial ? xasprintf("card %s (%s)", counter->serial, counter->subject ?: "")
	                       : xasprintf("card %s", counter->subject ?: "");
}

char *hardware_occasion(const struct occasion *seen)
{
	if (seen->is_before_run)
		return xstrdup("from before the run");
	return xasprintf("at %s, %s%s", seen->time ?: "",
	                 seen->trial ? "during " : "between trials", seen->trial ?: "");
}

void hardware_describe_findings(struct health_result *counter)
{
	auto_free char *card = hardware_card_title(counter);

	for_each(finding, counter->findings, counter->finding_count) {
		const struct card_event *event = &finding->entry.event;
		auto_free char *occasion = hardware_occasion(&finding->entry.seen);
		char **reason = &finding->judgement.reason;

		finding->what = name_finding(finding);
		if (finding->judgement.verdict == VERDICT_PASS)
			continue;
		*reason = xasprintf("%s reported %s", card, finding->what);
		if (!isnan(event->device_address))
			text_append(reason, ", ", "at device address %s",
			            units_address(event->device_address).text);
		text_append(reason, ", ", "%s", occasion);
	}
}

char *hardware_counter_title(const struct health_result *counter)
{
	return counter->serial ? xasprintf("%s (serial %s)", counter->name ?: "", counter->serial)
	                       : xstrdup(counter->name ?: "");
}

/* The first of its gravest, or NULL if none is a fault. */
static const struct card_finding *worst_finding(const struct health_result *counter)
{
	const struct card_finding *worst = NULL;

	for_each(finding, counter->findings, counter->finding_count)
		if (verdict_is_worse(finding->judgement.verdict,
		                     worst ? worst->judgement.verdict : VERDICT_PASS))
			worst = finding;
	return worst;
}

char *hardware_fault(const struct health_result *counter, bool is_brief)
{
	const struct card_finding *worst = worst_finding(counter);
	auto_free char *title =
		worst ? hardware_card_title(counter) : hardware_counter_title(counter);

	if (!worst)
		return xasprintf("%s: %s", title, counter->judgement.reason ?: "");
	return is_brief ? xasprintf("%s reported %s", title, worst->what ?: "")
	                : xstrdup(worst->judgement.reason ?: "");
}
