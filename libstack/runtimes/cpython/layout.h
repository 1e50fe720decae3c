// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Works out a CPython's version and layout from its file alone. From 3.13 on, the interpreter
 * describes itself in _Py_DebugOffsets. Earlier releases get no more changes of layout, so theirs
 * are constants.
 */
#pragma once

#include "libstack/runtimes/cpython/abi.h"
#include "libstack/runtimes/runtime.h"

/* An error says why the frames of this interpreter cannot be read. */
MUST_CHECK struct error *python_layout_init(struct python_layout *layout,
					    const struct runtime_target *target);
