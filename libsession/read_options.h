// SPDX-License-Identifier: GPL-3.0-or-later
/* How much of a session to read. All zeroes gives one count for each key, without times. */
#pragma once

#include "libbase/string_pool.h"

struct session_read_options {
	bool wants_times;    /* load the trace, and keep the counts of different seconds apart */
	bool allows_repeats; /* a key may have several counts, which loads faster */
	string_id session;   /* marks every task, which keeps this session's counts apart; or 0 */
};
