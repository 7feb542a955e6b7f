/* What `tierbench doctor` found. */
#pragma once

#include "model/diagnosis.h"
#include "reports/document/document.h"

void doctor_page(struct document *doc, const struct diagnosis *diagnosis);
