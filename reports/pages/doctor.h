/* What `tierbench doctor` found, for a terminal. */
#pragma once

#include "base/doc.h"

void doctor_write_text(FILE *out, const json_t *findings);
