// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The options of `record`. Data only, so that cli/ can link it without the rest of the collector.
 */
#pragma once

#include <popt.h>

enum {
	RECORD_KEY_UNWIND = 256,
	RECORD_KEY_STACK_SIZE,
	RECORD_KEY_JIT,
	RECORD_KEY_CGROUP,
	RECORD_KEY_FILTER,
	RECORD_KEY_DURATION,
	RECORD_KEY_DELAY,
	RECORD_KEY_ROTATE,
	RECORD_KEY_KEEP,
	RECORD_KEY_TRACE,
	RECORD_KEY_RAW,
	RECORD_KEY_ON_ROTATE,
	RECORD_KEY_WALL,
	RECORD_KEY_CAPTURE,
	RECORD_KEY_COMM,
	RECORD_KEY_USER,
	RECORD_KEY_WATCHED,
};

extern const struct poptOption record_option_table[];
