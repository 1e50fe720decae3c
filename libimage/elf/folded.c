// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/elf/folded.h"

#include <ctype.h>

#include "libbase/text.h"
#include "libimage/elf/alias.h"

#define COMMENT_MAX_BYTES MIB
#define RUST_HASH_TAG "17h"

enum {
	RUST_HASH_DIGITS = 16,
	MAX_IDENTIFIER_LENGTH = 99, /* as far as ends_identifier() looks back */
};

struct folded_copies {
	struct elf_vaddr start;
	uint32_t count;
};

struct folded_group {
	struct elf_vaddr start;
	uint32_t size;
	uint32_t first; /* in the index's names */
	uint32_t count;
	uint32_t total;
};

void folded_deinit(struct folded_index *index)
{
	table_deinit(&index->copies);
	table_deinit(&index->groups);
	vector_deinit(&index->names);
}

static struct error *read_comment(struct folded_index *index, const struct elf_file *file)
{
	const struct elf_section *section = elf_file_section(file, ".comment");
	if (!section || section->header.sh_size > COMMENT_MAX_BYTES)
		return NULL;

	AUTO_BUFFER struct buffer content = { 0 };
	TRY(elf_file_load(file, elf_section_extent(section), &content));
	for (struct cursor in = cursor_over(content.bytes.items, content.bytes.count);
	     in.left && !in.failed;) {
		const char *tool = cursor_string(&in);
		bool is_mold = text_starts_with(tool, "mold ");
		index->hides_weak_binding |= is_mold;
		index->linker_can_fold |= is_mold || text_starts_with(tool, "Linker: ");
	}
	return NULL;
}

/*
 * gold drops the symbol of a static function that it folds, but points its debug data at the copy
 * that it keeps. So .debug_aranges lists that code once for each function.
 */
static struct error *count_copies(struct folded_index *index, const struct elf_file *file)
{
	const struct elf_section *section = elf_file_section(file, ".debug_aranges");
	if (!section)
		return NULL;

	AUTO_BUFFER struct buffer content = { 0 };
	TRY(elf_file_load_section(file, section, &content));
	for (struct cursor in = cursor_over(content.bytes.items, content.bytes.count);
	     in.left && !in.failed;) {
		/* After the length come a version, a unit's offset, two sizes and padding. */
		const size_t header_bytes = 12;
		struct cursor ranges = cursor_slice(&in, cursor_u32(&in));
		cursor_bytes(&ranges, header_bytes);
		while (ranges.left && !ranges.failed) {
			struct elf_vaddr start = { elf_file_word(file, &ranges) };
			if (!elf_file_word(file, &ranges) || !start.value)
				continue;
			struct folded_copies *copies = table_intern(&index->copies, &start);
			TRY_ALLOC(copies);
			copies->count++;
		}
	}
	return NULL;
}

struct error *folded_survey(struct folded_index *index, const struct elf_file *file,
			    const struct elf_section *symbol_table)
{
	bool is_from_gold = elf_file_section(file, ".note.gnu.gold-version") != NULL;

	index->has_symtab |= symbol_table->header.sh_type == SHT_SYMTAB;
	index->linker_can_fold |= is_from_gold;
	FOR_EACH(section, &file->sections)
		index->defines_versions |= strcmp(section->name, ".gnu.version_d") == 0;
	if (is_from_gold && !index->copies.count)
		TRY(error_ignore_unless_oom(count_copies(index, file)));
	return error_ignore_unless_oom(read_comment(index, file));
}

static bool is_mangled(const char *name)
{
	return text_starts_with(name, "_Z") || text_starts_with(name, "_R");
}

/* Whether `last` is the final character of an identifier that has its length before it. */
static bool ends_identifier(const char *name, const char *last)
{
	for (size_t length = 2;
	     length <= MAX_IDENTIFIER_LENGTH && length + 2 <= (size_t)(last - name); length++) {
		const char *units = last - length;
		if (*units == (char)('0' + length % 10) && !isdigit((unsigned char)units[1]) &&
		    (length < 10 ? !isdigit((unsigned char)units[-1])
				 : units[-1] == (char)('0' + length / 10)))
			return true;
	}
	return false;
}

/* The digit of "C1", "C2", "D0" and so on, or of "CI1" in an inherited constructor. */
static bool is_variant_digit(const char *name, const char *at)
{
	if (*at < '0' || *at > '5' || !at[1])
		return false;
	if (at[-1] == 'I' && at[-2] == 'C')
		return true;
	return (at[-1] == 'C' || at[-1] == 'D') && strchr("EIB", at[1]) &&
	       !ends_identifier(name, at);
}

/* A hash that is the same for all the symbols of one function in the source. */
static uint64_t hash_stem(const char *name)
{
	/* Rust's older mangling has ".." for "::". Any other dot starts a suffix. */
	const char *end = name + 1;
	while (*(end = strchrnul(end, '.')) && end[1] == '.')
		end += strspn(end, ".");
	if (!is_mangled(name))
		return XXH3_64bits(name, (size_t)(end - name));

	const size_t rust_tail = strlen(RUST_HASH_TAG) + RUST_HASH_DIGITS + strlen("E");
	if ((size_t)(end - name) > rust_tail && text_starts_with(end - rust_tail, RUST_HASH_TAG))
		end -= rust_tail;

	uint64_t hash = 0;
	const char *piece = name;
	for (const char *at = name + strlen("_Z"); at < end; at++) {
		if (is_variant_digit(name, at)) {
			hash = XXH3_64bits_withSeed(piece, (size_t)(at - piece), hash);
			piece = at + 1;
		}
	}
	return XXH3_64bits_withSeed(piece, (size_t)(end - piece), hash);
}

static bool is_reserved(const char *name)
{
	return name[0] == '_' && (name[1] == '_' || isupper((unsigned char)name[1]));
}

/* `name_v2` is what .symver exports as `name`, and `name64` is `name` for large files. */
static bool is_version_of(const struct folded_index *index, const char *name, const char *base)
{
	if (!text_starts_with(name, base))
		return false;
	const char *suffix = name + strlen(base);
	return strcmp(suffix, "64") == 0 || (index->defines_versions && *suffix == '_');
}

static bool is_distinct_function(const struct folded_index *index,
				 const struct function_range *symbols, size_t count, size_t which)
{
	const struct function_range *symbol = &symbols[which];
	if (!symbol->name || symbol->rank > ALIAS_LOCAL)
		return false;
	if (is_mangled(symbol->name))
		return index->has_symtab || index->linker_can_fold;

	if (!index->linker_can_fold || symbol->rank == ALIAS_WEAK || is_reserved(symbol->name))
		return false;
	for (size_t i = 0; i < MIN(which, FOLDED_MAX_NAMES); i++) {
		if (is_version_of(index, symbol->name, symbols[i].name))
			return false;
	}

	/* Beside a reserved name such as __strtol, `strtol` and `strtoq` were weak aliases. */
	for (size_t i = 0; index->hides_weak_binding && i < MIN(count, FOLDED_MAX_NAMES); i++) {
		if (symbols[i].name && is_reserved(symbols[i].name) && !is_mangled(symbols[i].name))
			return false;
	}
	return true;
}

/* An inline function has debug data in each unit that uses it, which is no sign of folding. */
static bool is_defined_once(const struct function_range *symbol)
{
	return symbol->rank == ALIAS_GLOBAL || !is_mangled(symbol->name) ||
	       text_starts_with(symbol->name, "_ZL") || strstr(symbol->name, "_GLOBAL__N_");
}

struct error *folded_add(struct folded_index *index, const struct function_range *symbols,
			 size_t count)
{
	const struct folded_copies *copies = table_find(&index->copies, &symbols->start);
	uint32_t definitions = copies ? copies->count : 0;
	if ((count < 2 && definitions < 2) || table_find(&index->groups, &symbols->start))
		return NULL;

	struct folded_group group = { symbols->start, symbols->size,
				      .first = (uint32_t)index->names.count };
	AUTO_TABLE SET(uint64_t) stems = { 0 };
	for (size_t i = 0; i < count; i++) {
		if (!is_distinct_function(index, symbols, count, i))
			continue;
		uint32_t known = stems.count;
		TRY_ALLOC(table_intern(&stems, &(uint64_t){ hash_stem(symbols[i].name) }));
		if (stems.count > known && known < FOLDED_MAX_NAMES)
			TRY(vector_push(&index->names, symbols[i].name));
		if (!is_defined_once(&symbols[i]))
			definitions = 0;
	}
	group.count = (uint32_t)index->names.count - group.first;
	group.total = MAX(stems.count, definitions);
	if (!group.count || group.total < 2) {
		index->names.count = group.first;
		return NULL;
	}

	struct folded_group *kept = table_intern(&index->groups, &group.start);
	TRY_ALLOC(kept);
	*kept = group;
	return NULL;
}

struct folded_names folded_find(const struct folded_index *index,
				const struct function_range *range)
{
	const struct folded_group *group = table_find(&index->groups, &range->start);
	if (!group || group->size != range->size)
		return (struct folded_names){ 0 };
	return (struct folded_names){ &index->names.items[group->first], group->count,
				      group->total };
}
