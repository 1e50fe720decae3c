// SPDX-License-Identifier: GPL-3.0-or-later
/* Reads the Python frames of a thread that sleeps or is stopped, from outside its process. */
#pragma once

#include "libstack/runtimes/cpython/abi.h"
#include "libstack/runtimes/interpreter.h"

MUST_CHECK struct error *python_reader_create(const struct python_layout *layout,
					      struct frame_reader **reader);
