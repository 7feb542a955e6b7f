#include "model/notice.h"

#define SCHEMA_OWNER struct notice
static const struct schema notice_schema = SCHEMA(FIELD(message), FIELD(remedy));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct notices
const struct schema notices_schema = SCHEMA(FIELD_LIST("", items, count, notice_schema));
#undef SCHEMA_OWNER

void notice_add(struct notices *notices, const char *remedy, const char *format, ...)
{
	if (!notices)
		return;
	*APPEND(notices->items, notices->count) =
		(struct notice){ text_flatten(FORMATTED(format)), xstrdup(remedy) };
}

void notices_free(struct notices *notices)
{
	schema_free(&notices_schema, notices);
}
