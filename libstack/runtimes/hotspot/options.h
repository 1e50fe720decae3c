// SPDX-License-Identifier: GPL-3.0-or-later

/* What the options of a JVM say about its code, for when its memory cannot be read. */
#pragma once

#include "libbase/cursor.h"
#include "libbase/error.h"

/*
 * Whether a JVM's environment or command line turns -XX:+PreserveFramePointer on. Each is a run of
 * strings that end in a NUL.
 */
bool hotspot_has_frame_pointer_option(struct cursor environment, struct cursor command);

/* The same for the process of this thread. */
MUST_CHECK struct error *hotspot_read_frame_pointer_option(uint32_t tid, bool *is_on);
