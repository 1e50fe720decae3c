// SPDX-License-Identifier: GPL-3.0-or-later OR GPL-2.0-only
/* What a thread is doing. The BPF programs use this too, so it includes nothing. */
#pragma once

/* The numbers are part of the session format. Only the samples of an EVENT_WALL have a state. */
enum run_state {
	STATE_NONE = 0,
	STATE_RUNNING = 1,
	STATE_PREEMPTED = 2, /* ready, but waiting for a CPU */
	STATE_BLOCKED = 3,
	RUN_STATES,
};
