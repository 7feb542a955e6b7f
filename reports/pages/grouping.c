#include "reports/pages/grouping.h"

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

void grouping_finish(struct grouping *grouping, const char *separator, size_t most,
                     struct words *lines)
{
	for_each(message, grouping->messages, grouping->count) {
		size_t count = message->subjects.count;
		auto_free char *list = NULL;

		for_each(subject, message->subjects.items, MIN(count, most))
			text_append(&list, separator, "%s", *subject);
		if (count > most)
			text_append(&list, " ", "and %zu more", count - most);
		words_add(lines, "%s: %s.", list, message->text);
		words_free(&message->subjects);
		free(message->text);
	}
	free(grouping->messages);
}
