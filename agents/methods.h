// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The Java methods in one piece of compiled code, each looked up once. A set is valid only during
 * the code's load event, because classes can be unloaded or redefined after it.
 */
#pragma once

#include <jvmti.h>

#include "libbase/buffer.h"

struct method {
	jmethodID id;
	size_t name; /* offsets into the set's `texts` */
	size_t file;
	jvmtiLineNumberEntry *lines;
	jint line_count;
};

struct method_set {
	jvmtiEnv *jvmti;
	VECTOR(struct method) methods;
	struct buffer texts; /* each method's name and file in turn, with their NULs */
};

/* The agent has nowhere to report an error, so it only omits the affected records. */
static inline bool succeeded(struct error *err)
{
	error_destroy(err);
	return !err;
}

void method_set_deinit(struct method_set *set);

/* Adds the method if it is new. Fails without memory, or if the JVM no longer knows it. */
MUST_CHECK bool method_set_find(struct method_set *set, jmethodID id, uint32_t *index);

static inline const char *method_set_text(const struct method_set *set, size_t offset)
{
	return (const char *)set->texts.bytes.items + offset;
}

/* The source line of a bytecode, or 0. A negative `bytecode` is the method's entry. */
uint32_t method_line(const struct method *method, jint bytecode);
