// SPDX-License-Identifier: GPL-3.0-or-later

/* What the options of a JVM say about its code, for when its memory cannot be read. */
#pragma once

#include "libbase/error.h"

/* Sets *is_on if the process of this thread was started with -XX:+PreserveFramePointer. */
MUST_CHECK struct error *hotspot_read_frame_pointer_option(uint32_t tid, bool *is_on);
