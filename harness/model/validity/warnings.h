/* The rules that flag a trial, which counts all the same. */
#pragma once

#include "model/validity/evidence.h"

/*
 * The flags that the evidence calls for. Of the trial's own, it keeps those that no rule judges,
 * and those whose rule lacks its readings. The caller frees them.
 */
struct flags warnings_judge(struct evidence *e);
