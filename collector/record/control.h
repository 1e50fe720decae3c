// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The main loop of `hotbin record`. Timers, signals and the targets decide when it samples and
 * ends.
 */
#pragma once

#include "collector/record/recorder.h"
#include "collector/targets/child.h"

/* Records until it is time to stop. `child` is NULL without a command; it may outlive the call. */
MUST_CHECK struct error *control_record(struct recorder *recorder, struct child *child,
					int signals);
