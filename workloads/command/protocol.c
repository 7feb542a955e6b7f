#include "workloads/command/protocol.h"

#include "base/text.h"

#define SPACE " \t\r"
#define DIGITS_MAX 15 /* so that a value is exact as a double, and sums of them do not wrap */

static bool take_field(const char *word, struct message *message)
{
	static const char *const keys[STEP_FIELDS] = { "ns=", "write_bytes=", "lookups=" };

	for (size_t f = 0; f < STEP_FIELDS; f++) {
		const char *digits = text_after(word, keys[f]);

		if (!digits || !*digits || digits[strspn(digits, "0123456789")] ||
		    strlen(digits) > DIGITS_MAX || message->has[f])
			continue;
		message->has[f] = true;
		message->values[f] = strtoull(digits, NULL, 10);
		return true;
	}
	return false;
}

int protocol_parse(const char *line, struct message *message, struct error *err)
{
	static const char *const verbs[] = {
		[MESSAGE_BEGIN] = "begin", [MESSAGE_END] = "end", [MESSAGE_STEP] = "step"
	};
	auto_free char *copy = xstrdup(line);
	char *rest, *word = strtok_r(copy, SPACE, &rest);

	*message = (struct message){ MESSAGE_BLANK };
	if (word && text_equal(word, "metric") && strchr(rest, '=')) {
		message->kind = MESSAGE_METRIC;
		snprintf(message->pairs, sizeof(message->pairs), " %s", rest);
		return 0;
	}
	for (enum message_kind kind = MESSAGE_BEGIN; word && kind <= MESSAGE_STEP; kind++)
		if (text_equal(word, verbs[kind]))
			message->kind = kind;
	if (message->kind != MESSAGE_BLANK)
		word = strtok_r(NULL, SPACE, &rest);
	while (word && message->kind == MESSAGE_STEP && take_field(word, message))
		word = strtok_r(NULL, SPACE, &rest);
	if (!word)
		return 0;
	(void)fail_host(err, "cannot read '%.40s' in the command's line '%.100s'", word, line);
	return with_remedy(
		err,
		"write begin, end, metric NAME=NUMBER, or step with any of ns=N, write_bytes=N and "
		"lookups=N, in whole numbers");
}
