// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/names/mangling.h"

#include <ctype.h>
#include <string.h>

#include "libbase/text.h"

#define ADA_SUBPROGRAM_PREFIX "_ada_"

/* Where a Rust name's ".cold" or ".llvm.N" starts, which libiberty would drop; else the end. */
static const char *find_rust_suffix(const char *name)
{
	static const char hash_tag[] = "17h";
	static const size_t hash_digits = 16;

	if (text_starts_with(name, "_R"))
		return strchrnul(name, '.');
	for (const char *at = name; (at = strstr(at, hash_tag));) {
		at += strlen(hash_tag);
		if (strspn(at, "0123456789abcdef") == hash_digits &&
		    text_starts_with(at + hash_digits, "E."))
			return at + hash_digits + 1;
	}
	return name + strlen(name);
}

/* gcj mangles as C++ does, except that a 'J' and the return type follow a method's name. */
static bool is_gcj_method(const char *name)
{
	if (!text_starts_with(name, "_ZN"))
		return false;
	const char *at = name + strlen("_ZN");
	const char *end = at + strlen(at);
	for (uint64_t length; text_scan_u64(&at, 10, &length); at += length)
		if (length > (size_t)(end - at))
			return false;
	return text_starts_with(at, "EJ");
}

static bool is_d(const char *name)
{
	return text_starts_with(name, "_D") &&
	       (isdigit((unsigned char)name[2]) || text_starts_with(name, "_Dmain"));
}

/* Whether one of the words of `list`, which each end in a space, is the start of `name`. */
static bool starts_with_unit(const char *name, const char *list)
{
	for (size_t length; list[length = strcspn(list, " ")]; list += length + 1)
		if (strncmp(name, list, length) == 0 && text_starts_with(name + length, "__"))
			return true;
	return false;
}

/*
 * libiberty's buffer has room for only one attribute that grows when it is decoded, such as "SO"
 * into "'Output".
 */
static bool fits_gnat_decoder(const char *name)
{
	const char *attribute = strchr(name, 'S');
	return !attribute || !strpbrk(attribute + 1, "SD");
}

/* GNAT writes Pkg.Proc as pkg__proc, which C could have written too. */
static bool is_gnat(const char *name, const char *ada_units)
{
	return *ada_units && fits_gnat_decoder(name) &&
	       (text_starts_with(name, ADA_SUBPROGRAM_PREFIX) || starts_with_unit(name, ada_units));
}

/* A dot and a number belong to the name of a nested subprogram. A dot and a word start a suffix. */
static size_t gnat_length(const char *name)
{
	size_t length = strcspn(name, ".");
	if (name[length] && isdigit((unsigned char)name[length + 1]))
		length += 1 + strcspn(name + length + 1, ".");
	return length;
}

bool mangling_recognize(const char *name, const char *ada_units, struct mangled_name *mangled)
{
	if (is_gcj_method(name))
		*mangled = (struct mangled_name){ MANGLING_GCJ, strcspn(name, ".") };
	else if (text_starts_with(name, "_Z") || text_starts_with(name, "_R"))
		*mangled = (struct mangled_name){ MANGLING_CXX_OR_RUST,
						  (size_t)(find_rust_suffix(name) - name) };
	else if (is_d(name))
		*mangled = (struct mangled_name){ MANGLING_D, strcspn(name, ".") };
	else if (is_gnat(name, ada_units))
		*mangled = (struct mangled_name){ MANGLING_GNAT, gnat_length(name) };
	else
		return false;
	return true;
}
