// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * A name is "caml", a path of modules, the function, and a number that makes it unique. The form
 * depends on the compiler's version:
 *
 *   camlList__map_236   camlOps__$2b_17    up to OCaml 5.0
 *   camlList.map_236    camlOps.$2b_17     from 5.1
 *   camlList$map_236    camlOps$$$2b_17    some releases and systems from 5.3
 *
 * In all three, "__" also joins a library to its modules.
 */
#include "report/names/ocaml.h"

#include <ctype.h>
#include <string.h>

#include "libbase/text.h"

#define PREFIX "caml"

/* The ending tells a function of OCaml from one of C that has a name such as camlInit. */
static bool has_function_ending(const char *path)
{
	static const char *const fixed[] = { "entry", "code_begin", "code_end", "_code" };
	for (size_t i = 0; i < ARRAY_COUNT(fixed); i++)
		if (text_ends_with(path, fixed[i]))
			return true;
	const char *stamp = strrchr(path, '_');
	return stamp && stamp[1] && !stamp[1 + strspn(stamp + 1, "0123456789")];
}

/*
 * "$ad" is an escape in the older forms, and starts a function such as `add` in the newest. It is a
 * separator if it follows a module, whose name has a capital, unless it escapes an ASCII character.
 */
static bool separates_with_dollar(const char *path)
{
	const char *dollar = strchr(path, '$');
	if (!dollar || strchr(path, '.') || isdigit((unsigned char)dollar[1]))
		return false;
	const char *last = path;
	for (const char *at = path; (at = strstr(at, "__")) && at < dollar;)
		last = at += strlen("__");
	return isupper((unsigned char)*last);
}

/* The byte that two hex digits at `at` stand for, or 0. */
static uint8_t escaped_byte(const char *at)
{
	uint64_t value;
	if (!isxdigit((unsigned char)at[0]) ||
	    !text_to_u64((char[]){ at[0], at[1], 0 }, 16, &value) || !at[1])
		return 0;
	return (uint8_t)value;
}

bool ocaml_demangle(const char *name, struct buffer *out)
{
	if (!text_starts_with(name, PREFIX))
		return false;
	const char *path = name + strlen(PREFIX);
	if (!isupper((unsigned char)*path) || !(strstr(path, "__") || strpbrk(path, ".$")) ||
	    !has_function_ending(path))
		return false;

	bool has_dollars = separates_with_dollar(path);
	const char *escape = has_dollars ? "$$" : "$";
	for (const char *at = path; *at;) {
		uint8_t byte = text_starts_with(at, escape) ? escaped_byte(at + strlen(escape)) : 0;
		if (byte) {
			at += strlen(escape) + 2;
		} else if (text_starts_with(at, "__")) {
			byte = '.';
			at += strlen("__");
		} else {
			byte = has_dollars && *at == '$' ? '.' : (uint8_t)*at;
			at++;
		}
		buffer_put_u8(out, byte);
	}
	return true;
}
