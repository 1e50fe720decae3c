// SPDX-License-Identifier: GPL-3.0-or-later
/* The live source that every kernel has: perf events, and the ring buffers that they write to. */
#pragma once

#include "collector/sources/source.h"

extern const struct source_type ring_source;
