#include "model/summary/judgement.h"

static const char *const verdict_names[] = {
	[VERDICT_NOT_JUDGED] = "not-judged",
	[VERDICT_PASS] = "pass",
	[VERDICT_WARN] = "warn",
	[VERDICT_FAIL] = "fail",
};
const struct schema verdict_schema = SCHEMA_ENUM(verdict_names);

#define SCHEMA_OWNER struct judgement
const struct schema judgement_schema =
	SCHEMA(FIELD_OF("verdict", verdict, verdict_schema), FIELD(reason, .optional = true));
#undef SCHEMA_OWNER

const char *verdict_name(enum verdict verdict)
{
	return verdict_names[verdict];
}

bool verdict_is_worse(enum verdict verdict, enum verdict than)
{
	static const int gravity[] = {
		[VERDICT_PASS] = 0, [VERDICT_WARN] = 1, [VERDICT_NOT_JUDGED] = 2, [VERDICT_FAIL] = 3
	};

	return gravity[verdict] > gravity[than];
}

void judgement_worsen(struct judgement *judgement, struct judgement other)
{
	if (verdict_is_worse(other.verdict, judgement->verdict))
		*judgement = other;
}

void judgement_include(struct judgement *whole, const struct judgement *part)
{
	judgement_worsen(whole, (struct judgement){ part->verdict, CAUSE_PART, .part = part });
}
