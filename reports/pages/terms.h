/* The closing list of terms, which lets a page be read without the manual. */
#pragma once

#include "reports/document/document.h"

/* Adds a section that defines the terms and metric names that the document has used so far. */
void terms_explain(struct document *doc);
