// SPDX-License-Identifier: GPL-3.0-or-later
/* Turns the names in class files into those that people read. Each is appended with its NUL. */
#pragma once

#include "libbase/buffer.h"

/* "Ljava/util/Map;", "get" and "(Ljava/lang/Object;)I" give "java.util.Map.get(Object)". */
void java_put_method_name(struct buffer *out, const char *class_signature, const char *name,
			  const char *signature);

/* "Ljava/util/Map;" and "Map.java" give "java/util/Map.java". No `file` gives "". */
void java_put_source_path(struct buffer *out, const char *class_signature, const char *file);
