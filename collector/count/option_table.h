// SPDX-License-Identifier: GPL-3.0-or-later
/* The options of `count`. Data only, so that cli/ can link it without the rest of the collector. */
#pragma once

#include <popt.h>

enum {
	COUNT_KEY_FORMAT = 256,
	COUNT_KEY_JSON,
	COUNT_KEY_COMM,
	COUNT_KEY_USER,
	COUNT_KEY_DURATION,
};

extern const struct poptOption count_option_table[];
