// SPDX-License-Identifier: GPL-3.0-or-later
#include "libbase/text.h"

#include <locale.h>
#include <math.h>
#include <string.h>
#include <wchar.h>

static bool is_printable(uint32_t code)
{
	static const struct {
		uint32_t first, last;
	} unprintable[] = {
		{ 0x0000, 0x001f },	  /* C0 controls */
		{ 0x007f, 0x009f },	  /* DEL and C1 controls */
		{ 0x2028, 0x202e },	  /* line separators, direction overrides */
		{ 0x2066, 0x2069 },	  /* direction isolates */
		{ 0xd800, 0xdfff },	  /* surrogates */
		{ 0xfffe, 0xffff },	  /* not allowed in XML */
		{ 0x110000, UINT32_MAX }, /* beyond Unicode */
	};
	for (size_t i = 0; i < ARRAY_COUNT(unprintable) && code >= unprintable[i].first; i++) {
		if (code <= unprintable[i].last)
			return false;
	}
	return true;
}

/* The length of the character at `text`, or 0 if it is unprintable or malformed. */
static size_t printable_character(const uint8_t *text)
{
	static const uint32_t min[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };

	if (text[0] < 0x80)
		return is_printable(text[0]);
	if (text[0] < 0xc0 || text[0] >= 0xf8)
		return 0;

	size_t length = text[0] < 0xe0 ? 2 : text[0] < 0xf0 ? 3 : 4;
	uint32_t code = text[0] & (0x7fU >> length);
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3fU);
	}
	return code >= min[length] && is_printable(code) ? length : 0;
}

static size_t printable_prefix(const char *text)
{
	size_t length = 0;
	while (text[length] >= ' ' && text[length] <= '~')
		length++;
	for (size_t step; (step = printable_character((const uint8_t *)text + length));)
		length += step;
	return length;
}

void text_escape(struct buffer *out, const char *text)
{
	while (*text) {
		size_t length = printable_prefix(text);
		buffer_put(out, text, length);
		text += length;
		if (*text)
			buffer_printf(out, "\\x%02x", (uint8_t)*text++);
	}
}

static size_t locale_width(const char *text, size_t size)
{
	size_t columns = 0;
	for (const char *end = text + size; text < end;) {
		wchar_t character;
		size_t left = (size_t)(end - text);
		size_t length = mbrtowc(&character, text, left, &(mbstate_t){ 0 });
		bool is_valid = length && length <= left;
		int width = is_valid ? wcwidth(character) : -1;
		columns += width < 0 ? 1 : (size_t)width;
		text += is_valid ? length : 1;
	}
	return columns;
}

size_t text_width(const char *text, size_t size)
{
	size_t ascii = 0;
	while (ascii < size && (uint8_t)text[ascii] < 0x80)
		ascii++;
	if (ascii == size)
		return size;

	/* Output is UTF-8 whatever the user's locale is. */
	locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
	if (!utf8)
		return size;
	locale_t previous = uselocale(utf8);
	size_t columns = locale_width(text, size);
	uselocale(previous);
	freelocale(utf8);
	return columns;
}

void text_shell_quote(struct buffer *out, const char *word)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789%+,-./:=@_";

	if (*word && !word[strspn(word, plain)]) {
		buffer_put_text(out, word);
		return;
	}

	bool needs_escapes = word[printable_prefix(word)] != '\0';
	buffer_put_text(out, needs_escapes ? "$'" : "'");
	for (const uint8_t *at = (const uint8_t *)word; *at; at++) {
		if (needs_escapes && (*at < ' ' || *at > '~' || *at == '\'' || *at == '\\'))
			buffer_printf(out, "\\%03o", *at);
		else if (*at == '\'')
			buffer_put_text(out, "'\\''");
		else
			buffer_put_u8(out, *at);
	}
	buffer_put_u8(out, '\'');
}

void text_put_hex(struct buffer *out, const void *bytes, size_t size)
{
	static const char digits[] = "0123456789abcdef";

	for (const uint8_t *byte = bytes; size--; byte++)
		buffer_put(out, (char[]){ digits[*byte >> 4], digits[*byte & 0xf] }, 2);
}

const char *text_base_name(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

bool text_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text);
	size_t suffix_length = strlen(suffix);
	return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

static unsigned digit_value(char digit)
{
	if (digit >= '0' && digit <= '9')
		return (unsigned)(digit - '0');
	if ((digit | 0x20) >= 'a' && (digit | 0x20) <= 'f')
		return (unsigned)((digit | 0x20) - 'a' + 10);
	return UINT_MAX;
}

bool text_scan_u64(const char **text, unsigned base, uint64_t *value)
{
	const char *at = *text;
	if ((base == 0 || base == 16) && at[0] == '0' && (at[1] | 0x20) == 'x') {
		at += 2;
		base = 16;
	} else if (base == 0) {
		base = 10;
	}
	if (digit_value(*at) >= base)
		return false;

	uint64_t number = 0;
	for (; digit_value(*at) < base; at++) {
		if (__builtin_mul_overflow(number, base, &number) ||
		    __builtin_add_overflow(number, digit_value(*at), &number))
			return false;
	}
	*text = at;
	*value = number;
	return true;
}

bool text_to_u64(const char *text, unsigned base, uint64_t *value)
{
	return text_scan_u64(&text, base, value) && !*text;
}

uint64_t text_scan_fraction(const char **text, uint64_t scale)
{
	const char *at = *text;
	if (at[0] != '.' || digit_value(at[1]) >= 10)
		return 0;

	uint64_t fraction = 0;
	for (uint64_t unit = scale / 10; digit_value(*++at) < 10; unit /= 10)
		fraction += unit * digit_value(*at);
	*text = at;
	return fraction;
}

bool text_to_double(const char *text, double *value)
{
	if (!*text || text[strspn(text, "0123456789.")])
		return false;

	char *end;
	*value = strtod(text, &end);
	return !*end && isfinite(*value);
}
