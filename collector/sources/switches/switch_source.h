// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Wall-clock time without BPF, as an ordinary user can have it: the kernel's switch records give
 * the durations, and snapshots give the stacks of long waits.
 */
#pragma once

#include "collector/sources/source.h"

extern const struct source_type switch_source;
