// SPDX-License-Identifier: GPL-3.0-or-later
/* The live source that works on every kernel: perf events that write to ring buffers. */
#pragma once

#include "collector/sources/source.h"

extern const struct source_type ring_source;
