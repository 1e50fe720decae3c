// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/names/elide.h"

#include <ctype.h>
#include <string.h>

#include "libbase/text.h"
#include "report/platform/stable_name.h"

#define ELLIPSIS "..."
#define ELLIPSIS_WIDTH (sizeof(ELLIPSIS) - 1)
#define PYTHON_PREFIX "py::"
#define SHARED_MARK " [shared code]"

static size_t width_of(const char *text)
{
	return text_width(text, strlen(text));
}

/* Appends `text` only if it fits. */
static bool put_whole(const char *text, size_t room, struct buffer *out)
{
	bool fits = width_of(text) <= room;
	if (fits)
		buffer_put_text(out, text);
	return fits;
}

static bool is_continuation(char byte)
{
	return (byte & 0xc0) == 0x80;
}

/* The end of the longest start of `text` that fits. */
static const char *fitting_start(const char *text, size_t room)
{
	while (*text) {
		size_t length = 1;
		while (is_continuation(text[length]))
			length++;
		size_t width = text_width(text, length);
		if (width > room)
			break;
		room -= width;
		text += length;
	}
	return text;
}

/* The longest end of `text` that fits. */
static const char *fitting_end(const char *text, size_t room)
{
	const char *end = text + strlen(text);

	while (end > text) {
		const char *start = end - 1;
		while (start > text && is_continuation(*start))
			start--;
		size_t width = text_width(start, (size_t)(end - start));
		if (width > room)
			break;
		room -= width;
		end = start;
	}
	return end;
}

/* `start_percent` of the columns that are kept come from the start. */
static void put_cut(const char *text, size_t room, size_t start_percent, struct buffer *out)
{
	if (put_whole(text, room, out))
		return;
	size_t kept = room - MIN(room, ELLIPSIS_WIDTH);
	size_t start_room = kept * start_percent / 100;

	buffer_put(out, text, (size_t)(fitting_start(text, start_room) - text));
	buffer_put(out, ELLIPSIS, room - kept);
	buffer_put_text(out, fitting_end(text, kept - start_room));
}

void elide_start(const char *text, size_t room, struct buffer *out)
{
	put_cut(text, room, 0, out);
}

void elide_end(const char *text, size_t room, struct buffer *out)
{
	put_cut(text, room, 100, out);
}

void elide_text(const char *text, size_t room, struct buffer *out)
{
	put_cut(text, room, strchr(text, '/') ? 0 : 67, out);
}

/* The length of a piece at `at` that is never split, and whose brackets enclose nothing. */
static size_t atom_length(const char *at)
{
	static const char *const atoms[] = {
		"operator<=>", "operator<<", "operator<", "operator>>",
		"operator>",   "operator()", "operator ", "(anonymous namespace)",
		"->",	       "()",	     "[]",	  ELLIPSIS,
	};
	for (size_t i = 0; i < ARRAY_COUNT(atoms); i++) {
		if (*at == *atoms[i] && text_starts_with(at, atoms[i]))
			return strlen(atoms[i]);
	}
	return 1;
}

/*
 * Whether a bracket outside all others holds arguments. Some hold a part of the name instead:
 * Rust's "<T as Trait>::f", Go's "pkg.(*T).f", Java's "T.<init>" and Python's "py::<module>".
 */
static bool opens_arguments(const char *name, const char *bracket)
{
	if (bracket == name || bracket[-1] == '.' || text_starts_with(name, PYTHON_PREFIX))
		return false;
	return *bracket != '[' || bracket[-1] != ' ';
}

size_t return_type_length(const char *name)
{
	size_t length = 0;
	size_t depth = 0;
	bool is_operator = false; /* whose name may have spaces */

	for (const char *at = name; *at && !text_starts_with(at, " | "); at += atom_length(at)) {
		if (!depth && *at == '(' && at > name && at[-1] == '>')
			return length;
		is_operator |= !depth && text_starts_with(at, "operator") && atom_length(at) > 1;
		if (atom_length(at) > 1)
			continue;
		if (strchr("<([", *at))
			depth++;
		else if (depth && strchr(">)]", *at))
			depth--;
		else if (!depth && *at == ' ' && !is_operator && !text_starts_with(at, " const::"))
			length = (size_t)(at + 1 - name);
	}
	return 0;
}

/* How many levels of brackets keep their content. */
struct kept_levels {
	size_t templates;
	size_t parameters;
};

static void put_levels(const char *name, struct kept_levels levels, struct buffer *out)
{
	size_t depth = 0;
	size_t kept = 0;

	for (const char *at = name; *at;) {
		size_t length = atom_length(at);
		bool opens =
			length == 1 && strchr("<([", *at) && (depth || opens_arguments(name, at));
		if (opens && !depth)
			kept = *at == '(' ? levels.parameters : levels.templates;
		if (length == 1 && depth && strchr(">)]", *at))
			depth--;
		if (depth <= kept)
			buffer_put(out, at, length);
		if (opens && depth++ == kept)
			buffer_put_text(out, ELLIPSIS);
		at += length;
	}
}

/* Turns "<alloc::vec::Vec<T> as core::ops::Drop>::drop" into "<Vec<T> as Drop>::drop". */
static void put_without_modules(const char *name, struct buffer *out)
{
	const char *type_end = *name == '<' ? strrchr(name, '>') : NULL;

	while (type_end && name < type_end) {
		size_t length = strspn(
			name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
		if (islower((unsigned char)*name) && text_starts_with(name + length, "::")) {
			name += length + strlen("::");
			continue;
		}
		length = MAX(length, 1);
		buffer_put(out, name, length);
		name += length;
	}
	buffer_put_text(out, name);
}

/* Cuts what follows the function's own name, once the brackets have been elided. */
static void drop_suffixes(char *name)
{
	static const char *const suffixes[] = {
		" const", " volatile", " &&", " &", "(...)", "()", "<...>", "[...]", "::", " ",
	};
	for (size_t i = 0; i < ARRAY_COUNT(suffixes);) {
		size_t length = strlen(name);
		bool is_suffix = length > strlen(suffixes[i]) &&
				 text_ends_with(name, suffixes[i]) &&
				 !text_ends_with(name, "operator()");
		if (is_suffix)
			name[length - strlen(suffixes[i])] = '\0';
		i = is_suffix ? 0 : i + 1;
	}
}

/* Drops whole qualifiers from the left. The last part stays, even if it is too long. */
static void put_unqualified(const char *name, size_t room, struct buffer *out)
{
	const char *limit = fitting_end(name, room - MIN(room, ELLIPSIS_WIDTH));
	const char *part = name;

	for (const char *at = name; *at && part < limit;) {
		size_t length = text_starts_with(at, "::") ? 2 : atom_length(at);
		bool is_separator =
			text_starts_with(at, "::") || (length == 1 && strchr("./ ", *at));
		at += length;
		if (is_separator && *at && !text_starts_with(at, "<" ELLIPSIS ">"))
			part = at;
	}
	if (part > name && part >= limit)
		buffer_printf(out, ELLIPSIS "%s", part);
	else
		buffer_put_text(out, part);
}

/* For a name that has no file in it. */
static void put_qualified(const char *name, size_t room, struct buffer *out)
{
	static const struct kept_levels steps[] = {
		{ 6, 6 }, { 5, 5 }, { 4, 4 }, { 3, 3 }, { 2, 2 }, { 1, 1 }, { 1, 0 }, { 0, 0 },
	};
	AUTO_BUFFER struct buffer full = { 0 };
	AUTO_BUFFER struct buffer shorter = { 0 };
	put_without_modules(name, &full);

	bool is_done = false;
	for (size_t i = 0; i < ARRAY_COUNT(steps) && !is_done; i++) {
		buffer_clear(&shorter);
		put_levels(buffer_text(&full), steps[i], &shorter);
		is_done = put_whole(buffer_text(&shorter), room, out);
	}
	if (!is_done) {
		buffer_clear(&full);
		stable_name_put(&full, buffer_text(&shorter));
		char *bare = buffer_text(&full);
		drop_suffixes(bare);
		if (!put_whole(bare, room, out))
			put_unqualified(bare, room, out);
	}
	out->failed |= full.failed || shorter.failed;
}

/* Finds the separator before the file in "py::f:/dir/x.py" or "JS:*f /dir/x.js:3:9", or NULL. */
static const char *find_file(const char *name)
{
	if (text_starts_with(name, PYTHON_PREFIX))
		return strchr(name + strlen(PYTHON_PREFIX), ':');

	const char *space = strrchr(name, ' ');
	return space && strchr(space, '/') && isdigit((unsigned char)name[strlen(name) - 1]) ? space
											     : NULL;
}

typedef void elider(const char *name, size_t room, struct buffer *out);

/* Elides the start of `name`, up to `end`. */
static void put_head(const char *name, const char *end, size_t room, elider *elide,
		     struct buffer *out)
{
	AUTO_BUFFER struct buffer head = { 0 };
	buffer_put(&head, name, (size_t)(end - name));
	elide(buffer_text(&head), room, out);
	out->failed |= head.failed;
}

static void put_with_file(const char *name, const char *separator, size_t room, struct buffer *out)
{
	const char *base = strrchr(separator, '/');
	int length = (int)(separator + 1 - name);

	if (base && text_width(name, (size_t)length) + ELLIPSIS_WIDTH + width_of(base) <= room)
		buffer_printf(out, "%.*s" ELLIPSIS "%s", length, name, base);
	else
		put_head(name, separator, room, put_qualified, out);
}

static void put_whole_parts(const char *name, size_t room, struct buffer *out)
{
	const char *file = find_file(name);

	if (put_whole(name, room, out))
		return;
	if (file)
		put_with_file(name, file, room, out);
	else
		put_qualified(name, room, out);
}

static void put_fitted(const char *name, size_t room, struct buffer *out)
{
	AUTO_BUFFER struct buffer parts = { 0 };
	put_whole_parts(name, room, &parts);
	elide_text(buffer_text(&parts), room, out);
	out->failed |= parts.failed;
}

/* Without its mark, the name of folded code would claim all samples for one function. */
static void put_marked(const char *name, size_t room, elider *elide, struct buffer *out)
{
	const char *second = text_ends_with(name, SHARED_MARK) ? strstr(name, " | ") : NULL;

	if (second && room > strlen(SHARED_MARK) && width_of(name) > room) {
		put_head(name, second, room - strlen(SHARED_MARK), elide, out);
		buffer_put_text(out, SHARED_MARK);
	} else {
		elide(name, room, out);
	}
}

void elide_name(const char *name, size_t room, struct buffer *out)
{
	put_marked(name, room, put_fitted, out);
}

void elide_around_name(const char *name, size_t room, struct buffer *out)
{
	put_marked(name, MAX(room, text_ends_with(name, SHARED_MARK) * sizeof(SHARED_MARK)),
		   put_whole_parts, out);
}
