// SPDX-License-Identifier: GPL-3.0-or-later
/* The names of OProfile's tools, and the command of hotbin's that each stands for. */
#pragma once

#include "libbase/buffer.h"

/* The words that follow "hotbin" in that command, or NULL if `tool` is no such name. */
const char *oprofile_command(const char *tool);

/* Appends `text`, with the tool's name in place of each such command. */
void oprofile_rename_commands(struct buffer *out, const char *text);
