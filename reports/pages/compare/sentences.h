/* The words that a comparison carries in its JSON, and that its page repeats. */
#pragma once

#include "reports/analysis/compare/comparison.h"

/* Writes its finding, its warnings, what is missing, what differs, and each change's reason. */
void compare_describe(struct comparison *comparison);
