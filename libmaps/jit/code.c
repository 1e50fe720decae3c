// SPDX-License-Identifier: GPL-3.0-or-later
#include "libmaps/jit/code.h"

#include <string.h>

struct jit_code *jit_code_create(struct runtime_addr start, uint64_t size, const char *name)
{
	size_t length = strlen(name);
	struct jit_code *code = calloc(1, sizeof(*code) + length + 1);
	if (!code)
		return NULL;
	code->references = 1;
	code->start = start;
	code->size = MIN(size, UINT64_MAX - start.value);
	memcpy(code->name, name, length + 1);
	return code;
}

struct jit_code *jit_code_ref(struct jit_code *code)
{
	code->references++;
	return code;
}

void jit_code_unref(struct jit_code *code)
{
	if (!code || --code->references)
		return;
	if (code->details) {
		buffer_deinit(&code->details->bytes);
		buffer_deinit(&code->details->source);
		vector_deinit(&code->details->positions);
		vector_deinit(&code->details->ranges);
	}
	free(code->details);
	free(code);
}

static void ref_value(void *code)
{
	jit_code_ref(code);
}

static void unref_value(void *code)
{
	jit_code_unref(code);
}

const struct range_references jit_code_references = { ref_value, unref_value };
