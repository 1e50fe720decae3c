// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/elf/debug_file.h"

#include <fcntl.h>
#include <lzma.h>
#include <zlib.h>

#include "libbase/file.h"
#include "libbase/open_in_root.h"
#include "libbase/text.h"
#include "libimage/elf/identity.h"
#include "libmaps/descriptors.h"

#define SYSTEM_DIRECTORY "/usr/lib/debug"
#define CRC_MAX_BYTES (2048 * MIB)
#define SPARSE_MIN_BYTES (16 * MIB)
#define UNPACKED_MAX_BYTES (128 * MIB)

struct hunt {
	const struct elf_file *binary;
	const struct debug_search *search;
	struct debug_file *debug;
	struct build_id build_id;
	const char *link_name; /* NULL without a debug link */
	uint32_t link_crc;
};

void debug_file_close(struct debug_file *debug)
{
	elf_file_close(&debug->file);
	elf_source_deinit(&debug->source);
}

/* Such a file costs its maker nothing, and us seconds. No compression gains this much. */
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
	uLong crc = 0;
	for (uint64_t at = 0; at < file->size; at += ELF_WINDOW_BYTES) {
		struct cursor view;
		TRY(elf_window_view(&window, at, ELF_WINDOW_BYTES, &view));
		crc = crc32_z(crc, view.at, view.left);
	}
	*matches = crc == wanted;
	return NULL;
}

static struct error *examine(const struct hunt *hunt, bool *belongs)
{
	struct elf_file *file = &hunt->debug->file;
	TRY(elf_file_open(file, &hunt->debug->source));
	TRY(elf_file_read_sections(file));
	if (file->header.e_machine != hunt->binary->header.e_machine ||
	    !elf_file_debug_section(file, hunt->search->section))
		return NULL;

	struct build_id id;
	TRY(elf_file_build_id(file, &id));
	if (id.size && hunt->build_id.size) {
		/*
		 * GNU ld's build id covers names only through the DWARF. A file with none must
		 * match the link's CRC too, which is quick to compute for such a file.
		 */
		*belongs = build_id_equal(&id, &hunt->build_id);
		if (!*belongs || !hunt->link_name || elf_file_debug_section(file, ".debug_info"))
			return NULL;
		*belongs = false;
	}
	return hunt->link_name ? check_crc(file, hunt->link_crc, belongs) : NULL;
}

static int open_under(const char *root, const char *path)
{
	struct stat status;
	if (!root)
		return file_open_regular(AT_FDCWD, path, &status);
	AUTO_CLOSE int handle = open_in_root(root, path);
	return handle < 0 ? -1 : file_reopen_regular(handle, &status);
}

/* Does nothing once a file has been found. A `root` of NULL is our own. */
PRINTF_LIKE(3, 4)
static struct error *try_path(const struct hunt *hunt, const char *root, const char *format, ...)
{
	if (hunt->debug->file.elf)
		return NULL;

	AUTO_BUFFER struct buffer path = { 0 };
	va_list args;
	va_start(args, format);
	buffer_vprintf(&path, format, args);
	va_end(args);

	hunt->debug->source.fd = open_under(root, buffer_text(&path));
	if (hunt->debug->source.fd < 0 && descriptors_ran_out(errno))
		return error_new(
			"its debug file could not be sought, because " DESCRIPTORS_RAN_OUT);
	if (hunt->debug->source.fd < 0)
		return buffer_check(&path);

	bool belongs = false;
	struct error *err = examine(hunt, &belongs);
	if (!belongs)
		debug_file_close(hunt->debug);
	return error_ignore_unless_oom(err);
}

static int directory_length(const char *path)
{
	return (int)(text_base_name(path) - path);
}

static struct error *try_tree(const struct hunt *hunt, const char *root, const char *tree)
{
	if (hunt->build_id.size) {
		AUTO_BUFFER struct buffer digits = { 0 };
		text_put_hex(&digits, hunt->build_id.bytes, (size_t)hunt->build_id.size);
		const char *hex = buffer_text(&digits);
		TRY(buffer_check(&digits));
		TRY(try_path(hunt, root, "%s/.build-id/%.2s/%s.debug", tree, hex, hex + 2));
	}
	const char *path = hunt->search->path;
	if (!hunt->link_name || !path)
		return NULL;
	return try_path(hunt, root, "%s/%.*s%s", tree, directory_length(path), path,
			hunt->link_name);
}

static struct error *try_root(const struct hunt *hunt, const char *root)
{
	TRY(try_tree(hunt, root, SYSTEM_DIRECTORY));
	const char *path = hunt->search->path;
	if (!hunt->link_name || !path)
		return NULL;
	TRY(try_path(hunt, root, "%.*s%s", directory_length(path), path, hunt->link_name));
	return try_path(hunt, root, "%.*s.debug/%s", directory_length(path), path, hunt->link_name);
}

/* The section holds a file name, padding to four bytes, and the CRC. */
static struct error *read_link(struct hunt *hunt, struct buffer *content)
{
	const struct elf_section *section = elf_file_section(hunt->binary, ".gnu_debuglink");
	if (!section || section->header.sh_size > PATH_MAX)
		return NULL;
	TRY(elf_file_load(hunt->binary, elf_section_extent(section), content));

	struct cursor cursor = cursor_over(content->bytes.items, content->bytes.count);
	const char *name = cursor_string(&cursor);
	cursor_bytes(&cursor, 3 - strlen(name) % 4);
	hunt->link_crc = cursor_u32(&cursor);
	if (!cursor.failed && *name && !strchr(name, '/'))
		hunt->link_name = name;
	return NULL;
}

static struct error *try_files(const struct hunt *hunt)
{
	const char *stem = hunt->search->path ? text_base_name(hunt->search->path) : NULL;
	FOR_EACH(file, &hunt->search->files->strings) {
		const char *name = text_base_name(file->text);
		if ((stem && text_starts_with(name, stem)) ||
		    (hunt->link_name && strcmp(name, hunt->link_name) == 0))
			TRY(try_path(hunt, NULL, "%s", file->text));
	}
	return NULL;
}

static struct error *try_fetching(const struct hunt *hunt)
{
	if (hunt->debug->file.elf || !hunt->build_id.size || !hunt->search->fetch)
		return NULL;

	AUTO_BUFFER struct buffer digits = { 0 };
	AUTO_BUFFER struct buffer path = { 0 };
	text_put_hex(&digits, hunt->build_id.bytes, (size_t)hunt->build_id.size);
	TRY(hunt->search->fetch(buffer_text(&digits), &path));
	TRY(try_path(hunt, NULL, "%s", buffer_text(&path)));
	return buffer_check(&digits);
}

static struct error *try_everywhere(const struct hunt *hunt)
{
	if (hunt->search->likely_file)
		TRY(try_path(hunt, NULL, "%s", hunt->search->likely_file));
	for (const char *const *tree = hunt->search->directories; tree && *tree; tree++)
		TRY(try_tree(hunt, NULL, *tree));
	if (hunt->search->root)
		TRY(try_root(hunt, hunt->search->root));
	TRY(try_root(hunt, NULL));
	if (hunt->search->files)
		TRY(try_files(hunt));
	return try_fetching(hunt);
}

struct error *debug_file_find(struct elf_file *binary, const struct debug_search *search,
			      struct debug_file *debug)
{
	struct hunt hunt = { .binary = binary, .search = search, .debug = debug };
	AUTO_BUFFER struct buffer link = { 0 };
	TRY(elf_file_build_id(binary, &hunt.build_id));
	TRY(error_ignore_unless_oom(read_link(&hunt, &link)));
	return try_everywhere(&hunt);
}

/* A relative name starts from where the linking file really is, not from a link to it. */
static struct error *try_supplement_name(const struct hunt *hunt, const char *name)
{
	if (*name == '/') {
		if (hunt->search->root)
			TRY(try_path(hunt, hunt->search->root, "%s", name));
		return try_path(hunt, NULL, "%s", name);
	}
	AUTO_BUFFER struct buffer handle = { 0 };
	buffer_printf(&handle, "/proc/self/fd/%d", hunt->binary->source->fd);
	AUTO_FREE char *path = realpath(buffer_text(&handle), NULL);
	TRY(buffer_check(&handle));
	return path ? try_path(hunt, NULL, "%.*s%s", directory_length(path), path, name) : NULL;
}

struct error *debug_file_find_supplement(const struct elf_file *file,
					 const struct debug_search *search,
					 struct debug_file *debug)
{
	if (elf_file_section(file, ".debug_sup"))
		return error_hint(error_new("its debug data needs a .debug_sup file"),
				  "run dwz without --dwarf-5");
	const struct elf_section *section = elf_file_section(file, ".gnu_debugaltlink");
	if (!section)
		return NULL;

	/* The section holds a path, then the build id. */
	AUTO_BUFFER struct buffer content = { 0 };
	TRY(elf_file_load_section(file, section, &content));
	struct cursor link = cursor_over(content.bytes.items, content.bytes.count);
	const char *name = cursor_string(&link);

	struct debug_search shared = *search;
	shared.section = ".debug_str";
	shared.path = name;
	shared.likely_file = NULL;
	struct hunt hunt = { .binary = file, .search = &shared, .debug = debug };
	hunt.build_id.size = MIN(link.left, sizeof(hunt.build_id.bytes));
	cursor_copy(&link, hunt.build_id.bytes, (size_t)hunt.build_id.size);
	TRY(try_supplement_name(&hunt, name));
	TRY(try_everywhere(&hunt));
	if (debug->file.elf)
		return NULL;
	return error_hint(
		error_new("its debug data needs %s, which is missing or has changed", name),
		"install the debug package that has this file, or point --image-path at the file");
}

static struct error *decompress(const struct buffer *packed, struct buffer *out)
{
	CLEANUP(lzma_end) lzma_stream stream = LZMA_STREAM_INIT;
	lzma_ret status = lzma_stream_decoder(&stream, UNPACKED_MAX_BYTES, 0);
	stream.next_in = packed->bytes.items;
	stream.avail_in = packed->bytes.count;
	while (status == LZMA_OK && out->bytes.count < UNPACKED_MAX_BYTES) {
		stream.avail_out = 64 * KIB;
		stream.next_out = buffer_extend(out, stream.avail_out);
		TRY_ALLOC(stream.next_out);
		status = lzma_code(&stream, LZMA_FINISH);
		out->bytes.count -= stream.avail_out;
	}
	return status == LZMA_STREAM_END ? NULL : error_new("it is damaged or too large");
}

static struct error *unpack(const struct elf_file *binary, const struct elf_section *section,
			    struct debug_file *debug)
{
	AUTO_BUFFER struct buffer packed = { 0 };
	TRY(elf_file_load_section(binary, section, &packed));
	TRY(decompress(&packed, &debug->source.memory));
	TRY(elf_file_open(&debug->file, &debug->source));
	return elf_file_read_sections(&debug->file);
}

struct error *debug_file_decompress(const struct elf_file *binary, struct debug_file *debug)
{
	const struct elf_section *section = elf_file_section(binary, ".gnu_debugdata");
	struct error *err = section ? unpack(binary, section, debug) : NULL;
	if (err)
		debug_file_close(debug);
	return error_context(err, "its section .gnu_debugdata cannot be unpacked");
}
