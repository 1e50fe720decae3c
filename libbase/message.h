// SPDX-License-Identifier: GPL-3.0-or-later
/* Messages for the user, on stderr. Whatever they quote is made safe for a terminal. */
#pragma once

#include "libbase/error.h"

/* Prints "hotbin: ..." as one line. */
PRINTF_LIKE(1, 2) void message(const char *format, ...);

/* Prints `err`, and its hint on a second line. Then destroys it. NULL prints nothing. */
void message_error(struct error *err);
