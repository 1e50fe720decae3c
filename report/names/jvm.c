// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/names/jvm.h"

#include <string.h>

static const char *primitive_name(char code)
{
	static const char *const names['Z' - 'A' + 1] = {
		['B' - 'A'] = "byte",  ['C' - 'A'] = "char", ['D' - 'A'] = "double",
		['F' - 'A'] = "float", ['I' - 'A'] = "int",  ['J' - 'A'] = "long",
		['S' - 'A'] = "short", ['V' - 'A'] = "void", ['Z' - 'A'] = "boolean",
	};
	return code >= 'A' && code <= 'Z' ? names[code - 'A'] : NULL;
}

/* These take the text at a descriptor, and return the text after it, or NULL if it is malformed. */
static const char *put_class(const char *at, struct buffer *out)
{
	size_t length = strcspn(at, ";()[ ");
	if (*at != 'L' || length < 2 || at[length] != ';')
		return NULL;
	for (size_t i = 1; i < length; i++)
		buffer_put_u8(out, at[i] == '/' ? '.' : (uint8_t)at[i]);
	return at + length + 1;
}

static const char *put_type(const char *at, struct buffer *out)
{
	size_t dimensions = strspn(at, "[");
	at += dimensions;
	if (primitive_name(*at))
		buffer_put_text(out, primitive_name(*at++));
	else
		at = put_class(at, out);
	for (; dimensions; dimensions--)
		buffer_put_text(out, "[]");
	return at;
}

static bool put_method(const char *at, struct buffer *out)
{
	at = put_class(at, out);
	size_t length = at ? strcspn(at, "(;/") : 0;
	if (!length || at[length] != '(')
		return false;
	buffer_put_u8(out, '.');
	buffer_put(out, at, length + 1);

	at += length + 1;
	for (const char *comma = ""; at && *at != ')'; comma = ", ") {
		buffer_put_text(out, comma);
		at = put_type(at, out);
	}
	if (!at)
		return false;
	buffer_put_u8(out, ')');

	/* The return type is checked, but not shown. */
	size_t end = out->bytes.count;
	at = put_type(at + 1, out);
	out->bytes.count = end;
	return at && !*at;
}

bool jvm_demangle(const char *name, struct buffer *out)
{
	size_t start = out->bytes.count;
	if (put_method(name, out))
		return true;
	out->bytes.count = start;
	return false;
}
