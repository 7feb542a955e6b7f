#include "reports/pages/grouping.h"

#include <ctype.h>

#define WARNED_OF_MAX 4 /* subjects that a warning names */

static struct shared_message *find_or_add(struct grouping *grouping, const char *text)
{
	struct shared_message *added;

	for_each(message, grouping->messages, grouping->count)
		if (text_equal(message->text, text))
			return message;
	added = APPEND(grouping->messages, grouping->count);
	added->text = xstrdup(text);
	return added;
}

void grouping_add(struct grouping *grouping, const char *message, const char *subject, ...)
{
	auto_free char *name = FORMATTED(subject);

	words_add_once(&find_or_add(grouping, message ?: "")->subjects, "%s", name);
}

static void finish(struct grouping *grouping, bool are_warnings, size_t most, struct words *lines)
{
	for_each(message, grouping->messages, grouping->count) {
		auto_free char *list =
			words_join_first(&message->subjects, are_warnings ? "; " : ", ", most);

		/* Any other first word may be a name, such as latency_ns, which keeps its case. */
		if (are_warnings &&
		    (!strncmp(message->text, "the ", 4) || !strncmp(message->text, "a ", 2)))
			message->text[0] = (char)toupper(message->text[0]);
		if (are_warnings)
			words_add(lines, "%s. Applies to %s.", message->text, list);
		else
			words_add(lines, "%s: %s.", list, message->text);
		words_free(&message->subjects);
		free(message->text);
	}
	free(grouping->messages);
}

void grouping_finish_as_notes(struct grouping *grouping, size_t most, struct words *lines)
{
	finish(grouping, false, most, lines);
}

void grouping_finish_as_warnings(struct grouping *grouping, struct words *lines)
{
	finish(grouping, true, WARNED_OF_MAX, lines);
}
