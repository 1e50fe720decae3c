// SPDX-License-Identifier: GPL-3.0-or-later
/* Distinguishes a CPU that is idle from one whose idle task is serving an interrupt. */
#pragma once

#include <stdbool.h>

/* Whether the kernel function of that name is one in which an idle CPU waits. */
bool kernel_function_is_idle(const char *name);
