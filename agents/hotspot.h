// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Reads HotSpot's flags through the tables that it exports for debuggers. That runs no Java code
 * and assumes no layout, so it is safe at any time and in any release.
 */
#pragma once

#include <jni.h>
#include <stdbool.h>

/* The value of a boolean -XX flag, or NULL if this JVM does not export it. */
const bool *hotspot_flag(JavaVM *vm, const char *name);
