/* The phases of a program that sets its own pace: a user's command, an observed job, or fio. */
#pragma once

#include "run/trial/phase.h"

/* From any setup until the end of the window. */
int follow_program(struct phases *self, struct error *err);
