// SPDX-License-Identifier: GPL-3.0-or-later
/* Appends the jitdump records for the JVM's code events. dump_file.c adds the timestamps. */
#pragma once

#include <jvmti.h>

#include "libbase/buffer.h"

struct jvm_code {
	const uint8_t *start;
	uint32_t size;
	uint64_t serial; /* unique in the process */
};

/* Appends a load record without line information, as for a stub or the interpreter. */
void records_put_load(struct buffer *out, struct jvm_code code, const char *name);

/*
 * Appends a method's line, inline and load records. Appends nothing if the JVM can no longer name
 * the method.
 */
void records_put_method(struct buffer *out, struct jvm_code code, jvmtiEnv *jvmti, jmethodID id,
			const void *compile_info);

void records_put_unload(struct buffer *out, const void *address);
