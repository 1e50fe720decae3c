// SPDX-License-Identifier: GPL-3.0-or-later
/* CPython as a runtime. docs/python.md has the design. */
#pragma once

#include "libstack/runtimes/cpython/abi.h"
#include "libstack/runtimes/runtime.h"

/* For a source that walks the frames itself. Returns NULL for another runtime's instance. */
const struct python_layout *cpython_layout(const struct runtime_instance *instance);
