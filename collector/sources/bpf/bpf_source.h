// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Samples whose stacks a BPF program copies: only the live part, and of any size. Under --wall,
 * more programs keep each thread's time and take the stacks of waits. Mapping and task records
 * still come through the perf rings.
 */
#pragma once

#include "collector/sources/source.h"

/* In a build without BPF, it declines every request. */
extern const struct source_type bpf_source;
