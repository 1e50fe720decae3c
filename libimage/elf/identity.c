// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/elf/identity.h"

#include "libbase/table.h"

#define NOTES_MAX_BYTES (64 * KIB)

static struct error *search_notes(const struct elf_file *file, struct elf_extent extent,
				  uint64_t alignment, struct build_id *id)
{
	AUTO_BUFFER struct buffer notes = { 0 };
	extent.size = MIN(extent.size, NOTES_MAX_BYTES);
	TRY(error_ignore_unless_oom(elf_file_load(file, extent, &notes)));
	*id = build_id_from_notes(cursor_over(notes.bytes.items, notes.bytes.count), alignment);
	return NULL;
}

struct error *elf_file_build_id(struct elf_file *file, struct build_id *id)
{
	*id = (struct build_id){ 0 };
	FOR_EACH(segment, &file->segments) {
		struct elf_extent extent = { { segment->p_offset }, segment->p_filesz };
		if (segment->p_type == PT_NOTE && !id->size)
			TRY(search_notes(file, extent, segment->p_align, id));
	}
	if (id->size)
		return NULL;

	/* Go's PT_NOTE covers only its own note, and debug files may keep stale program headers. */
	TRY(elf_file_read_sections(file));
	FOR_EACH(section, &file->sections)
		if (section->header.sh_type == SHT_NOTE && !id->size)
			TRY(search_notes(file, elf_section_extent(section),
					 section->header.sh_addralign, id));
	return NULL;
}

static struct error *hash_extent(const struct elf_file *file, struct elf_extent extent,
				 XXH3_state_t *state)
{
	AUTO_ELF_WINDOW struct elf_window window = { .file = file, .extent = extent };
	for (uint64_t at = 0; at < extent.size; at += ELF_WINDOW_BYTES) {
		struct cursor view;
		TRY(elf_window_view(&window, at, ELF_WINDOW_BYTES, &view));
		XXH3_64bits_update(state, view.at, view.left);
	}
	return NULL;
}

static struct error *hash_symbols(struct elf_file *file, uint32_t *hash)
{
	TRY(elf_file_read_sections(file));
	const struct elf_section *table = elf_file_section_of_type(file, SHT_SYMTAB);
	if (!table)
		table = elf_file_section_of_type(file, SHT_DYNSYM);
	const struct elf_section *sources[] = {
		table,
		table ? elf_file_section_at(file, table->header.sh_link) : NULL,
		elf_file_section(file, ".gnu_debuglink"),
		elf_file_section(file, ".gnu_debugdata"),
	};

	XXH3_state_t state;
	XXH3_64bits_reset(&state);
	for (size_t i = 0; i < ARRAY_COUNT(sources); i++) {
		/* A damaged section gives no names, and is reported when they are read. */
		if (sources[i] && sources[i]->header.sh_size <= ELF_SECTION_MAX_BYTES)
			TRY(error_ignore_unless_oom(
				hash_extent(file, elf_section_extent(sources[i]), &state)));
	}
	*hash = (uint32_t)(XXH3_64bits_digest(&state) % UINT32_MAX) + 1;
	return NULL;
}

static struct error *hash_content(const struct elf_file *file, uint64_t *hash)
{
	bool whole = file->size <= ELF_HASH_MAX_BYTES;
	XXH3_state_t state;
	XXH3_64bits_reset(&state);
	TRY(hash_extent(file, (struct elf_extent){ .size = whole ? file->size : MIB }, &state));
	if (!whole)
		XXH3_64bits_update(&state, &file->modified, sizeof(file->modified));
	*hash = XXH3_64bits_digest(&state);
	return NULL;
}

struct error *elf_file_identify(struct elf_file *file, struct image_identity *identity)
{
	*identity = (struct image_identity){ .size = file->size };
	TRY(elf_file_build_id(file, &identity->build_id));
	return identity->build_id.size ? hash_symbols(file, &identity->symbols_hash)
				       : hash_content(file, &identity->content_hash);
}
