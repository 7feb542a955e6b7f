/* A comparison, for reading and for a CI server. */
#pragma once

#include "reports/analysis/compare/comparison.h"
#include "reports/document/document.h"

/* The comparison must have been described, and must outlast the document. */
void compare_page(struct document *doc, const struct comparison *comparison);
