// SPDX-License-Identifier: GPL-3.0-or-later

/* Steps over each kind of frame in the code cache. The result's outcome starts as STEP_FAILED. */
#pragma once

#include "libstack/runtimes/hotspot/step.h"

/* In interpreted_frames.c. It also names the method. */
void step_over_interpreter(const struct step *step);

/* In compiled_frames.c, for every other kind of blob. */
void step_over_compiled_code(const struct step *step);
