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

/* Code with a name and no more, such as a stub or the interpreter. */
void records_put_load(struct buffer *out, struct jvm_code code, const char *name);

/* Lines, inline chains and the load; or nothing, if the JVM cannot name the method any more. */
void records_put_method(struct buffer *out, struct jvm_code code, jvmtiEnv *jvmti, jmethodID id,
			const void *compile_info);

void records_put_unload(struct buffer *out, const void *address);
