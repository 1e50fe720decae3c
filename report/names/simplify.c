// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/names/simplify.h"

#include <ctype.h>
#include <string.h>

#include "libbase/text.h"

struct rewrite {
	const char *from;
	const char *to;
};

static const struct rewrite namespaces[] = {
	{ "std::__cxx11::", "std::" },
	{ "std::__1::", "std::" },
	{ 0 },
};

static const struct rewrite aliases[] = {
	{ "std::basic_string<char>", "std::string" },
	{ "std::basic_string<wchar_t>", "std::wstring" },
	{ "std::basic_string_view<char>", "std::string_view" },
	{ "std::basic_istream<char>", "std::istream" },
	{ "std::basic_ostream<char>", "std::ostream" },
	{ " >", ">" },
	{ 0 },
};

static void put_rewritten(const char *text, const struct rewrite *rewrites, struct buffer *out)
{
	while (*text) {
		const struct rewrite *rewrite = rewrites;
		while (rewrite->from &&
		       (*text != *rewrite->from || !text_starts_with(text, rewrite->from)))
			rewrite++;
		if (rewrite->from) {
			buffer_put_text(out, rewrite->to);
			text += strlen(rewrite->from);
		} else {
			buffer_put_u8(out, (uint8_t)*text++);
		}
	}
}

/* The end of the default argument at `text`, with its leading comma, or NULL if there is none. */
static const char *skip_default(const char *text)
{
	static const char *const defaults[] = {
		", std::allocator<", ", std::char_traits<", ", std::default_delete<",
		", std::equal_to<",  ", std::hash<",	    ", std::less<",
	};

	for (size_t i = 0; *text == ',' && i < ARRAY_COUNT(defaults); i++) {
		if (!text_starts_with(text, defaults[i]))
			continue;
		text += strlen(defaults[i]);
		if (text_starts_with(text, "void>"))
			return NULL;
		size_t depth = 1;
		for (; *text && depth; text++)
			depth = depth + (*text == '<') - (*text == '>');
		return depth ? NULL : text;
	}
	return NULL;
}

/* Whether the arguments that are open at the end of `name` are of a template with such defaults. */
static bool has_defaults(const char *name, size_t length)
{
	static const char *const templates[] = {
		"basic_",    "deque<", "forward_list<", "list<",      "map<",	 "multimap<",
		"multiset<", "set<",   "unique_ptr<",	"unordered_", "vector<",
	};
	for (size_t depth = 1; length && depth; length--)
		depth = depth + (name[length - 1] == '>') - (name[length - 1] == '<');
	while (length && (isalnum((uint8_t)name[length - 1]) || strchr("_:", name[length - 1])))
		length--;
	if (!text_starts_with(name + length, "std::"))
		return false;
	for (size_t i = 0; i < ARRAY_COUNT(templates); i++) {
		if (text_starts_with(name + length + strlen("std::"), templates[i]))
			return true;
	}
	return false;
}

/* Only the last arguments of a template can be left out. */
static void put_without_defaults(const char *name, struct buffer *out)
{
	for (const char *text = name; *text;) {
		const char *rest = text;
		for (const char *next; (next = skip_default(rest));)
			rest = next;
		if (rest != text && text_starts_with(rest, " >") &&
		    has_defaults(name, (size_t)(text - name)))
			text = rest + 1;
		buffer_put_u8(out, (uint8_t)*text++);
	}
}

void simplify_name(const char *name, struct buffer *out)
{
	AUTO_BUFFER struct buffer plain = { 0 };
	AUTO_BUFFER struct buffer brief = { 0 };

	put_rewritten(name, namespaces, &plain);
	put_without_defaults(buffer_text(&plain), &brief);
	put_rewritten(buffer_text(&brief), aliases, out);
	out->failed |= plain.failed || brief.failed;
}
