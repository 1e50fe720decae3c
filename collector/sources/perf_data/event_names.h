// SPDX-License-Identifier: GPL-3.0-or-later
/* Names for the events of a recording that does not give any, such as one that was cut short. */
#pragma once

#include <linux/perf_event.h>

#include "libbase/buffer.h"

/* Appends the name of a common event with the same encoding, or else the type and config. */
MUST_CHECK struct error *event_names_guess(const struct perf_event_attr *attr, struct buffer *name);
