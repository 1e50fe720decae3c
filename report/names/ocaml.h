// SPDX-License-Identifier: GPL-3.0-or-later
/* The names that ocamlopt gives to functions, such as camlStdlib__List__map_236. */
#pragma once

#include "libbase/buffer.h"

/* Appends "Stdlib.List.map_236", as perf does. For other names it only returns false. */
bool ocaml_demangle(const char *name, struct buffer *out);
