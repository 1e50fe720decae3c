// SPDX-License-Identifier: GPL-3.0-or-later
/* The summary that `hotbin record` and `hotbin import` print on stderr at the end. */
#pragma once

#include "collector/pipeline/pipeline.h"

/* Prints the run's notes, its samples, losses and size, and the command to type next. */
void summary_print(const struct pipeline *pipeline, const char *directory);
