// SPDX-License-Identifier: GPL-3.0-or-later
/* Turns the frame sizes in Go's table, and what is known of its runtime, into unwind rules. */
#pragma once

#include "libimage/runtimes/go_table.h"
#include "libimage/unwind/runtime_rows.h"

/*
 * Adds none on a CPU that has no `struct go_cpu`, nor for assembly code that moves the stack
 * pointer in an unknown way.
 */
MUST_CHECK struct error *go_rows_build(const struct go_table *table, struct runtime_rows *rows);
