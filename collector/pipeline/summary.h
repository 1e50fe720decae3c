// SPDX-License-Identifier: GPL-3.0-or-later
/* The few lines on stderr that end the making of a session. */
#pragma once

#include "collector/pipeline/pipeline.h"

/* Prints the run's notes, its samples, losses and size, and the command to type next. */
void summary_print(const struct pipeline *pipeline, const char *directory);
