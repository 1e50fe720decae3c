// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/jit/variables.h"

#include <string.h>

bool variable_is_set(const char *name)
{
	const char *value = getenv(name);
	return value && *value;
}

const char *variables_find(struct buffer *block, const char *name)
{
	const char *start = buffer_text(block);
	size_t length = strcspn(name, "=");
	for (const char *at = start; !block->failed && at < start + block->bytes.count;
	     at += strlen(at) + 1) {
		if (strncmp(at, name, length) == 0 && at[length] == '=')
			return at + length + 1;
	}
	return "";
}

void variables_set(struct buffer *block, const char *name, const char *value)
{
	buffer_printf(block, "%s=%s", name, value);
	buffer_put_u8(block, 0);
}

void variables_set_default(struct buffer *block, const char *name, const char *value)
{
	if (!variable_is_set(name))
		variables_set(block, name, value);
}

void variables_end_options(struct buffer *block, const char *name)
{
	if (variable_is_set(name))
		buffer_printf(block, " %s", getenv(name));
	buffer_put_u8(block, 0);
}
