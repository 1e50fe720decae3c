// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/names/short_names.h"

#include <ctype.h>
#include <inttypes.h>

#include "libbase/text.h"
#include "report/names/elide.h"

#define SHORT_INLINED_MARK " (inl)"

enum {
	MAX_MARK_WORD = 14, /* columns */
	MIN_MARKED_NAME = 4,
};

/* What the functions that look the same have in common. */
struct appearance {
	uint32_t scope;
	string_id text;
};

struct short_name {
	struct scoped_function key;
	const char *full; /* escaped */
	struct appearance appearance;
	size_t shared; /* the most bytes that `full` shares with a name of the same appearance */
	bool has_duplicate; /* one of those names is equal to it */
	string_id candidate;
	string_id mark;
};

/* Names of one appearance. */
struct lookalikes {
	struct short_name **items;
	size_t count;
};

void short_names_deinit(struct short_names *short_names)
{
	string_pool_deinit(&short_names->texts);
	table_deinit(&short_names->functions);
}

static struct error *intern(struct short_names *short_names, struct buffer *text, string_id *id)
{
	TRY(buffer_check(text));
	return string_pool_add_bytes(&short_names->texts, text->bytes.items, text->bytes.count, id);
}

struct error *short_names_add(struct short_names *short_names, struct scoped_function function)
{
	struct short_name *name = table_intern(&short_names->functions, &function);
	TRY_ALLOC(name);
	if (name->full)
		return NULL;

	AUTO_BUFFER struct buffer safe = { 0 };
	string_id id;
	text_escape(&safe, names_function(short_names->names, function.function)->label);
	TRY(intern(short_names, &safe, &id));
	name->full = string_pool_text(&short_names->texts, id);
	return NULL;
}

static bool is_word_byte(char byte)
{
	return isalnum((unsigned char)byte) || byte == '_' || byte == '#' || (byte & 0x80);
}

static void put_word_mark(struct buffer *out, const char *word)
{
	buffer_put_text(out, " {");
	elide_text(word, MAX_MARK_WORD, out);
	buffer_put_u8(out, '}');
}

/* Each of these appends one kind of mark, or nothing if the function has none of that kind. */
typedef void mark_writer(const struct names *names, const struct short_name *name,
			 struct buffer *out);

static void put_differing_word(const struct names *names, const struct short_name *name,
			       struct buffer *out)
{
	const char *start = name->full + name->shared;
	const char *end = start;
	(void)names;

	while (start > name->full && is_word_byte(start[-1]))
		start--;
	while (is_word_byte(*end))
		end++;
	if (name->has_duplicate || start == end)
		return;

	AUTO_BUFFER struct buffer word = { 0 };
	buffer_put(&word, start, (size_t)(end - start));
	put_word_mark(out, buffer_text(&word));
	out->failed |= word.failed;
}

static void put_image(const struct names *names, const struct short_name *name, struct buffer *out)
{
	image_id image = names_function(names, name->key.function)->key.image;
	if (!image)
		return;

	AUTO_BUFFER struct buffer safe = { 0 };
	text_escape(&safe, names->images[image].label);
	put_word_mark(out, buffer_text(&safe));
	out->failed |= safe.failed;
}

static void put_address(const struct names *names, const struct short_name *name,
			struct buffer *out)
{
	const struct function *function = names_function(names, name->key.function);
	if (function->has_start)
		buffer_printf(out, " @%" PRIx32, (uint32_t)function->key.start.value);
}

static void put_hash(const struct names *names, const struct short_name *name, struct buffer *out)
{
	const struct function *function = names_function(names, name->key.function);
	const char *raw = function->raw_name ? function->raw_name : "";
	uint64_t seed = (uint64_t)function->key.image << 32 | function->key.symbol |
			function->key.inlined_line;

	buffer_printf(out, " #%06" PRIx64,
		      (uint64_t)XXH3_64bits_withSeed(raw, strlen(raw), seed) >> 40);
}

/* Gives a mark of one kind to each name that has none yet, if no other name would get the same. */
static struct error *try_marks(struct short_names *short_names, struct lookalikes group,
			       mark_writer *write)
{
	struct use {
		string_id mark;
		uint32_t count;
	};
	AUTO_TABLE TABLE(string_id, struct use) uses = { 0 };
	AUTO_BUFFER struct buffer text = { 0 };

	FOR_EACH(name, &group) {
		buffer_clear(&text);
		write(short_names->names, *name, &text);
		TRY(intern(short_names, &text, &(*name)->candidate));
		struct use *use = table_intern(&uses, &(*name)->candidate);
		TRY_ALLOC(use);
		use->count++;
	}
	FOR_EACH(name, &group) {
		if (!(*name)->mark && table_find(&uses, &(*name)->candidate)->count == 1)
			(*name)->mark = (*name)->candidate;
	}
	return NULL;
}

/* The group is sorted by full name, so the most similar name to each is one of its neighbours. */
static struct error *mark_group(struct short_names *short_names, struct lookalikes group)
{
	static mark_writer *const writers[] = { put_differing_word, put_image, put_address,
						put_hash };

	for (size_t i = 1; i < group.count; i++) {
		struct short_name *a = group.items[i - 1];
		struct short_name *b = group.items[i];
		while (a->full[b->shared] && a->full[b->shared] == b->full[b->shared])
			b->shared++;
		a->shared = MAX(a->shared, b->shared);
		if (a->full == b->full)
			a->has_duplicate = b->has_duplicate = true;
	}
	for (size_t i = 0; i < ARRAY_COUNT(writers); i++)
		TRY(try_marks(short_names, group, writers[i]));
	return NULL;
}

static int compare_appearances(const struct short_name *a, const struct short_name *b)
{
	return memcmp(&a->appearance, &b->appearance, sizeof(a->appearance));
}

static int compare_names(const void *left, const void *right)
{
	const struct short_name *a = *(struct short_name *const *)left;
	const struct short_name *b = *(struct short_name *const *)right;
	int order = compare_appearances(a, b);
	return order ? order : strcmp(a->full, b->full);
}

static bool is_inlined(const struct short_names *short_names, const struct short_name *name)
{
	return names_function(short_names->names, name->key.function)->key.kind == FUNCTION_INLINED;
}

struct error *short_names_mark(struct short_names *short_names, size_t room)
{
	AUTO_VECTOR VECTOR(struct short_name *) sorted = { 0 };
	AUTO_BUFFER struct buffer text = { 0 };

	FOR_EACH(name, &short_names->functions) {
		buffer_clear(&text);
		short_names_put(short_names, name->key, room, &text);
		name->appearance.scope = name->key.scope;
		TRY(intern(short_names, &text, &name->appearance.text));
		TRY(vector_push(&sorted, name));
	}
	vector_sort(&sorted, compare_names);

	for (size_t first = 0, end = 0; first < sorted.count; first = end) {
		while (end < sorted.count &&
		       !compare_appearances(sorted.items[first], sorted.items[end]))
			end++;
		if (end - first > 1)
			TRY(mark_group(short_names,
				       (struct lookalikes){ &sorted.items[first], end - first }));
	}
	return NULL;
}

static size_t width_of(const char *text)
{
	return text_width(text, strlen(text));
}

/* Whether the name, in `room` columns, still has the place where it differs from all others. */
static bool shows_difference(const struct short_name *name, size_t room)
{
	if (name->has_duplicate)
		return false;

	AUTO_BUFFER struct buffer text = { 0 };
	elide_name(name->full, room, &text);
	return strncmp(buffer_text(&text), name->full, name->shared + 1) == 0;
}

void short_names_put(const struct short_names *short_names, struct scoped_function function,
		     size_t room, struct buffer *out)
{
	const struct short_name *name = table_find(&short_names->functions, &function);
	const char *mark = string_pool_text(&short_names->texts, name->mark);
	const char *note = is_inlined(short_names, name) ? INLINED_MARK : "";

	if (*note &&
	    width_of(name->full) + strlen(note) + (name->has_duplicate ? width_of(mark) : 0) > room)
		note = SHORT_INLINED_MARK;
	if (*mark && shows_difference(name, room - MIN(room, strlen(note))))
		mark = "";

	/* Only a very narrow column has no room for these. */
	if (MIN_MARKED_NAME + width_of(mark) + strlen(note) > room)
		note = "";
	if (MIN_MARKED_NAME + width_of(mark) > room)
		mark = "";
	elide_name(name->full, room - width_of(mark) - strlen(note), out);
	buffer_printf(out, "%s%s", mark, note);
}
