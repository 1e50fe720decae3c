// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The names that perf's and OProfile's JVM agents give to methods: the descriptors of the class and
 * the method around the method's name, as in "Ljava/lang/String;indexOf(II)I".
 */
#pragma once

#include "libbase/buffer.h"

/*
 * Appends "java.lang.String.indexOf(int, int)", as perf does. Appends nothing and returns false for
 * other names.
 */
bool jvm_demangle(const char *name, struct buffer *out);
