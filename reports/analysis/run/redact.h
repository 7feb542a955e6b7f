/* Takes the host's name and every serial out of a summary, wherever they stand as words. */
#pragma once

#include "model/summary/summary.h"

/* In place. Its sentences must have been written already, as they repeat those names. */
void summary_redact(struct summary *summary);
