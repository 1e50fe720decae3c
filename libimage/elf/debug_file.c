// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/elf/debug_file.h"

#include <libdeflate.h>
#include <unistd.h>

#include "libbase/file.h"
#include "libbase/text.h"
#include "libimage/elf/debug_paths.h"
#include "libimage/elf/identity.h"
#include "libimage/elf/xz.h"

#define CRC_MAX_BYTES (2048 * MIB)
#define SPARSE_MIN_BYTES (16 * MIB)
#define DECOMPRESSED_MAX_BYTES (128 * MIB)

struct lookup {
	const struct elf_file *binary;
	const struct debug_search *search;
	struct debug_file *debug;
	struct build_id build_id;
	struct debug_link link;
};

void debug_file_close(struct debug_file *debug)
{
	elf_file_close(&debug->file);
	elf_source_deinit(&debug->source);
}

/*
 * A huge sparse file is free to create, but takes seconds to checksum. A compressing file system
 * does not reach a ratio of 64, so it is not mistaken for one.
 */
static bool is_mostly_holes(const struct elf_file *file)
{
	struct stat status;
	return file->size > SPARSE_MIN_BYTES && fstat(file->source->fd, &status) == 0 &&
	       (uint64_t)status.st_blocks * S_BLKSIZE < file->size / 64;
}

static struct error *check_crc(const struct elf_file *file, uint32_t wanted, bool *matches)
{
	if (file->size > CRC_MAX_BYTES || is_mostly_holes(file))
		return NULL;

	AUTO_ELF_WINDOW struct elf_window window = { .file = file, .extent.size = file->size };
	uint32_t crc = 0;
	for (uint64_t at = 0; at < file->size; at += ELF_WINDOW_BYTES) {
		struct cursor view;
		TRY(elf_window_view(&window, at, ELF_WINDOW_BYTES, &view));
		crc = libdeflate_crc32(crc, view.at, view.left);
	}
	*matches = crc == wanted;
	return NULL;
}

/* What a file says about its supplement, or a supplement about itself. */
struct supplement_link {
	const char *name; /* empty in a supplement */
	struct build_id id;
};

/*
 * GNU's section holds a path and a build id. DWARF 5's .debug_sup holds a version, a flag that
 * marks the supplement, a path, and a checksum that serves as the build id.
 */
static struct error *read_supplement_link(const struct elf_file *file,
					  const struct elf_section *section, struct buffer *content,
					  struct supplement_link *link)
{
	TRY(elf_file_load_section(file, section, content));
	struct cursor bytes = cursor_over(content->bytes.items, content->bytes.count);
	bool is_standard = strcmp(section->name, ".debug_sup") == 0;
	if (is_standard)
		cursor_bytes(&bytes, sizeof(uint16_t) + sizeof(uint8_t));
	*link = (struct supplement_link){ .name = cursor_string(&bytes) };
	if (is_standard)
		bytes = cursor_slice(&bytes, cursor_uleb(&bytes));
	link->id.size = MIN(bytes.left, sizeof(link->id.bytes));
	cursor_copy(&bytes, link->id.bytes, (size_t)link->id.size);
	return NULL;
}

struct error *debug_file_id(struct elf_file *file, struct build_id *id)
{
	TRY(elf_file_build_id(file, id));
	const struct elf_section *section = elf_file_section(file, ".debug_sup");
	if (!section)
		return NULL;

	AUTO_BUFFER struct buffer content = { 0 };
	struct supplement_link link;
	TRY(read_supplement_link(file, section, &content, &link));
	if (!*link.name)
		*id = link.id;
	return NULL;
}

static struct error *examine(const struct lookup *lookup, bool *belongs)
{
	struct elf_file *file = &lookup->debug->file;
	TRY(elf_file_open(file, &lookup->debug->source));
	TRY(elf_file_read_sections(file));
	if (file->header.e_machine != lookup->binary->header.e_machine ||
	    !elf_file_debug_section(file, lookup->search->section))
		return NULL;

	struct build_id id;
	TRY(debug_file_id(file, &id));
	if (id.size && lookup->build_id.size) {
		/*
		 * GNU ld's build id does not cover the symbol table, so it reflects names only
		 * through the DWARF. A debug file without DWARF must therefore match the link's CRC
		 * too, which is quick to compute for such a file.
		 */
		*belongs = build_id_equal(&id, &lookup->build_id);
		if (!*belongs || !lookup->link.name || elf_file_debug_section(file, ".debug_info"))
			return NULL;
		*belongs = false;
	}
	return lookup->link.name ? check_crc(file, lookup->link.crc, belongs) : NULL;
}

/* Takes `fd`, which may be -1, and keeps it if the file belongs to the binary. */
static struct error *try_descriptor(const struct lookup *lookup, int fd)
{
	if (fd < 0)
		return NULL;

	bool belongs = false;
	lookup->debug->source.fd = fd;
	struct error *err = examine(lookup, &belongs);
	if (!belongs)
		debug_file_close(lookup->debug);
	return error_ignore_unless_oom(err);
}

/* Does nothing once a file has been found. A `root` of NULL is our own. */
static struct error *try_path(void *context, const char *root, const char *path)
{
	const struct lookup *lookup = context;
	int fd = -1;
	if (!lookup->debug->file.elf)
		TRY(debug_path_open(root, path, &fd));
	return try_descriptor(lookup, fd);
}

/* The section holds a file name, padding to four bytes, and the CRC. */
struct error *debug_link_read(const struct elf_file *binary, struct buffer *content,
			      struct debug_link *link)
{
	*link = (struct debug_link){ 0 };
	const struct elf_section *section = elf_file_section(binary, ".gnu_debuglink");
	if (!section || section->header.sh_size > PATH_MAX)
		return NULL;
	struct error *err = elf_file_load(binary, elf_section_extent(section), content);
	if (err)
		return error_ignore_unless_oom(err);

	struct cursor cursor = cursor_over(content->bytes.items, content->bytes.count);
	const char *name = cursor_string(&cursor);
	cursor_bytes(&cursor, 3 - strlen(name) % 4);
	link->crc = cursor_u32(&cursor);
	if (!cursor.failed && *name && !strchr(name, '/'))
		link->name = name;
	return NULL;
}

static struct error *try_files(struct lookup *lookup)
{
	const char *stem = lookup->search->path ? text_base_name(lookup->search->path) : NULL;
	FOR_EACH(file, &lookup->search->files->strings) {
		const char *name = text_base_name(file->text);
		if ((stem && text_starts_with(name, stem)) ||
		    (lookup->link.name && strcmp(name, lookup->link.name) == 0))
			TRY(try_path(lookup, NULL, file->text));
	}
	return NULL;
}

static struct error *try_fetching(struct lookup *lookup)
{
	if (lookup->debug->file.elf || !lookup->build_id.size || !lookup->search->fetch)
		return NULL;

	AUTO_BUFFER struct buffer digits = { 0 };
	AUTO_BUFFER struct buffer path = { 0 };
	text_put_hex(&digits, lookup->build_id.bytes, (size_t)lookup->build_id.size);
	TRY(lookup->search->fetch(buffer_text(&digits), &path));
	TRY(try_path(lookup, NULL, buffer_text(&path)));
	return buffer_check(&digits);
}

static struct error *try_everywhere(struct lookup *lookup)
{
	const char *name = lookup->link.name ? lookup->link.name : lookup->search->default_name;
	const struct debug_paths paths = { lookup->search->path, &lookup->build_id, name, try_path,
					   lookup };

	if (lookup->search->likely_file)
		TRY(try_path(lookup, NULL, lookup->search->likely_file));
	for (const char *const *tree = lookup->search->directories; tree && *tree; tree++)
		TRY(debug_paths_visit_tree(&paths, NULL, *tree));
	if (lookup->search->root)
		TRY(debug_paths_visit_root(&paths, lookup->search->root));
	TRY(debug_paths_visit_root(&paths, NULL));
	if (lookup->search->files)
		TRY(try_files(lookup));
	return try_fetching(lookup);
}

struct error *debug_file_find(struct elf_file *binary, const struct debug_search *search,
			      struct debug_file *debug)
{
	struct lookup lookup = { .binary = binary, .search = search, .debug = debug };
	AUTO_BUFFER struct buffer link = { 0 };
	TRY(elf_file_build_id(binary, &lookup.build_id));
	TRY(debug_link_read(binary, &link, &lookup.link));
	if (!search->candidates)
		return try_everywhere(&lookup);

	for (size_t i = 0; i < search->candidate_count && !debug->file.elf; i++)
		TRY(try_descriptor(&lookup, dup(search->candidates[i])));
	return NULL;
}

/* A relative name starts from where the linking file really is, not from a link to it. */
static struct error *try_supplement_name(struct lookup *lookup, const char *name)
{
	if (text_starts_with(name, "/")) {
		if (lookup->search->root)
			TRY(try_path(lookup, lookup->search->root, name));
		return try_path(lookup, NULL, name);
	}
	char path[PATH_MAX];
	if (!file_real_path(file_fd_path(lookup->binary->source->fd).text, path))
		return NULL;

	AUTO_BUFFER struct buffer beside = { 0 };
	buffer_printf(&beside, "%.*s%s", (int)(text_base_name(path) - path), path, name);
	TRY(try_path(lookup, NULL, buffer_text(&beside)));
	return buffer_check(&beside);
}

struct error *debug_file_find_supplement(const struct elf_file *file,
					 const struct debug_search *search,
					 struct debug_file *debug)
{
	const struct elf_section *section = elf_file_section(file, ".gnu_debugaltlink");
	if (!section)
		section = elf_file_section(file, ".debug_sup");
	if (!section)
		return NULL;

	AUTO_BUFFER struct buffer content = { 0 };
	struct supplement_link link;
	TRY(read_supplement_link(file, section, &content, &link));
	const char *name = link.name;

	struct debug_search shared = *search;
	shared.section = ".debug_str";
	shared.path = name;
	shared.likely_file = shared.default_name = NULL;
	struct lookup lookup = {
		.binary = file, .search = &shared, .debug = debug, .build_id = link.id
	};
	TRY(try_supplement_name(&lookup, name));
	TRY(try_everywhere(&lookup));
	if (debug->file.elf)
		return NULL;
	return error_hint(
		error_new("its debug data needs %s, which is missing or has changed", name),
		"install the debug package that has this file, or point --image-path at the file");
}

static struct error *open_debugdata(const struct elf_file *binary,
				    const struct elf_section *section, struct debug_file *debug)
{
	AUTO_BUFFER struct buffer compressed = { 0 };
	TRY(elf_file_load_section(binary, section, &compressed));
	TRY(xz_decompress(&compressed, DECOMPRESSED_MAX_BYTES, &debug->source.memory));
	TRY(elf_file_open(&debug->file, &debug->source));
	return elf_file_read_sections(&debug->file);
}

struct error *debug_file_decompress(const struct elf_file *binary, struct debug_file *debug)
{
	const struct elf_section *section = elf_file_section(binary, ".gnu_debugdata");
	struct error *err = section ? open_debugdata(binary, section, debug) : NULL;
	if (err)
		debug_file_close(debug);
	return error_context(err, "its section .gnu_debugdata cannot be decompressed");
}
