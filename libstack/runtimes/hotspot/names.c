// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/runtimes/hotspot/names.h"

#include <string.h>

#define SURROGATE_PAIR_BYTES 6

static bool starts_with_surrogate_pair(const uint8_t *at, size_t size)
{
	return size >= SURROGATE_PAIR_BYTES && at[0] == 0xed && (at[1] & 0xf0) == 0xa0 &&
	       at[3] == 0xed && (at[4] & 0xf0) == 0xb0;
}

/*
 * The JVM's modified UTF-8 encodes a character past U+FFFF as two surrogates of three bytes each.
 */
static void put_utf8(struct buffer *out, const char *text, size_t size)
{
	const uint8_t *end = (const uint8_t *)text + size;
	const uint8_t *plain = (const uint8_t *)text;

	for (const uint8_t *at = plain; at < end;) {
		if (!starts_with_surrogate_pair(at, (size_t)(end - at))) {
			at++;
			continue;
		}
		uint32_t point = 0x10000U + ((at[1] & 0xfU) << 16 | (at[2] & 0x3fU) << 10 |
					     (at[4] & 0xfU) << 6 | (at[5] & 0x3fU));
		buffer_put(out, plain, (size_t)(at - plain));
		buffer_put_u8(out, (uint8_t)(0xf0 | point >> 18));
		for (int shift = 12; shift >= 0; shift -= 6)
			buffer_put_u8(out, (uint8_t)(0x80 | (point >> shift & 0x3f)));
		at += SURROGATE_PAIR_BYTES;
		plain = at;
	}
	buffer_put(out, plain, (size_t)(end - plain));
}

/* Where the class's own name starts in "Lpackage/Name;". */
static const char *after_package(const char *signature)
{
	const char *slash = memrchr(signature, '/', strcspn(signature, ";"));
	return slash ? slash + 1 : signature + 1;
}

/* Formats as Class.getName() does. In a signature, a dot starts a hidden class's suffix. */
static void put_class(struct buffer *out, const char *signature)
{
	size_t start = out->bytes.count;
	put_utf8(out, signature + 1, strcspn(signature + 1, ";"));
	for (size_t i = start; i < out->bytes.count; i++) {
		uint8_t *byte = &out->bytes.items[i];
		if (*byte == '/' || *byte == '.')
			*byte = *byte == '/' ? '.' : '/';
	}
}

static const char *primitive_name(char letter)
{
	static const char letters[] = "BCDFIJSZ";
	static const char *const names[] = { "byte", "char", "double", "float",
					     "int",  "long", "short",  "boolean" };
	const char *found = memchr(letters, letter, sizeof(letters) - 1);
	return found ? names[found - letters] : "?";
}

/* Returns what follows the type. */
static const char *put_type(struct buffer *out, const char *type)
{
	size_t dimensions = strspn(type, "[");
	const char *last = type + dimensions;

	if (*last == 'L') {
		const char *name = after_package(last);
		last = strchrnul(name, ';');
		put_utf8(out, name, (size_t)(last - name));
	} else {
		buffer_put_text(out, primitive_name(*last));
	}
	for (size_t i = 0; i < dimensions; i++)
		buffer_put_text(out, "[]");
	return *last ? last + 1 : last;
}

void java_put_method_name(struct buffer *out, const char *class_signature, const char *name,
			  const char *signature)
{
	put_class(out, class_signature);
	buffer_put_u8(out, '.');
	put_utf8(out, name, strlen(name));
	buffer_put_u8(out, '(');
	for (const char *type = signature + 1; *type && *type != ')';) {
		if (type > signature + 1)
			buffer_put_text(out, ", ");
		type = put_type(out, type);
	}
	buffer_put(out, ")", sizeof(")"));
}

void java_put_source_path(struct buffer *out, const char *class_signature, const char *file)
{
	if (file) {
		const char *package = class_signature + 1;
		put_utf8(out, package, (size_t)(after_package(class_signature) - package));
		put_utf8(out, file, strlen(file));
	}
	buffer_put_u8(out, 0);
}
