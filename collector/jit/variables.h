// SPDX-License-Identifier: GPL-3.0-or-later
/* Blocks of environment variables: NAME=VALUE, each ended by a NUL, as in /proc/PID/environ. */
#pragma once

#include "libbase/buffer.h"

/* Whether the user has set the variable in the collector's own environment. */
bool variable_is_set(const char *name);

/* Takes NAME alone, or NAME=VALUE. Returns "" for a variable that the block lacks. */
const char *variables_find(struct buffer *block, const char *name);

void variables_set(struct buffer *block, const char *name, const char *value);

/* The same, unless the user has set it. */
void variables_set_default(struct buffer *block, const char *name, const char *value);

/* Ends a variable that holds options. The user's own options go last, so that they win. */
void variables_end_options(struct buffer *block, const char *name);
