// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/debug/binary.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "libbase/descriptors.h"
#include "libbase/file.h"
#include "libbase/text.h"
#include "libimage/elf/identity.h"
#include "libimage/elf/symbols.h"
#include "libimage/runtimes/runtime_tables.h"
#include "libmaps/kernel/vmlinux.h"
#include "report/debug/archive_layout.h"
#include "report/debug/debuginfod.h"
#include "report/debug/member_path.h"
#include "report/debug/module_file.h"
#include "report/debug/module_link.h"
#include "report/debug/search.h"

#define HAS_CHANGED "it has changed since it was recorded"

static const struct profile_image *recorded_image(const struct binary *binary)
{
	return &binary->profile->images.items[binary->image];
}

static const char *recorded_build_id(const struct binary *binary)
{
	return profile_text(binary->profile, recorded_image(binary)->build_id);
}

static const char *recorded_path(const struct binary *binary)
{
	const struct profile_image *image = recorded_image(binary);
	return profile_text(binary->profile, image->local_path ? image->local_path : image->path);
}

static bool is_module(const struct binary *binary)
{
	return recorded_image(binary)->kind == IMAGE_MODULE;
}

static const struct file_search *search_of(const struct binary *binary)
{
	static const struct file_search nowhere_else;
	return binary->profile->search ? binary->profile->search : &nowhere_else;
}

bool build_id_matches(struct build_id id, const char *hex)
{
	char digits[2 * sizeof(id.bytes) + 1] = "";

	for (size_t i = 0; i < id.size; i++)
		snprintf(&digits[2 * i], sizeof("ff"), "%02x", id.bytes[i]);
	return strcmp(digits, hex) == 0;
}

static bool has_segment(const struct elf_file *file, const struct profile_segment *wanted)
{
	FOR_EACH(segment, &file->segments) {
		if (segment->p_type == PT_LOAD && segment->p_vaddr == wanted->address.value &&
		    segment->p_filesz == wanted->size && segment->p_flags == wanted->flags)
			return true;
	}
	return false;
}

/* Stripping changes a file's size, but nothing that is loaded. */
static bool has_recorded_segments(const struct binary *binary)
{
	/* A debug file may keep the program headers of code that it lacks. */
	FOR_EACH(section, &binary->file.sections) {
		if (section->header.sh_type == SHT_NOBITS &&
		    (section->header.sh_flags & SHF_EXECINSTR))
			return false;
	}
	bool has_any = false;
	FOR_EACH_DEFINED(segment, &binary->profile->segments) {
		if (segment->image != binary->image)
			continue;
		struct elf_extent extent = elf_file_extent_at(&binary->file, segment->address);
		if (!has_segment(&binary->file, segment) || !elf_file_holds(&binary->file, extent))
			return false;
		has_any = true;
	}
	return has_any;
}

/* Fails if the file's own symbol table has another name for a function that the session names. */
static struct error *check_names(const struct binary *binary)
{
	const struct elf_section *section = elf_file_section_of_type(&binary->file, SHT_SYMTAB);
	if (!section)
		return NULL;

	/* Any alias at an address may match, since a stripped file had fewer to choose from. */
	struct named_start {
		struct elf_vaddr start;
		string_id name;
		bool is_listed;
		bool is_confirmed;
	};
	AUTO_TABLE TABLE(struct elf_vaddr, struct named_start) starts = { 0 };
	FOR_EACH_DEFINED(symbol, &binary->profile->symbols) {
		if (symbol->image != binary->image || !symbol->name)
			continue;
		struct named_start *start = table_intern(&starts, &symbol->start);
		TRY_ALLOC(start);
		start->name = symbol->name;
	}

	CLEANUP(functions_deinit) struct functions functions = { 0 };
	CLEANUP(symbols_deinit) struct symbols symbols = { .functions = &functions };
	TRY(error_ignore_unless_oom(symbols_read(&symbols, &binary->file, section)));

	/* A stripped file has its names from there, and Go's symbols are not always the same. */
	TRY(runtime_tables_read_functions(&binary->file, &functions));
	FOR_EACH(function, &functions.ranges) {
		struct named_start *start = table_find(&starts, &function->start);
		if (!start)
			continue;
		const char *name = profile_text(binary->profile, start->name);
		start->is_listed = true;
		start->is_confirmed |=
			strcmp(name, function->name) == 0 || text_ends_with(name, "@plt");
	}
	FOR_EACH(start, &starts) {
		if (start->is_listed && !start->is_confirmed)
			return error_new(HAS_CHANGED);
	}
	return NULL;
}

static struct error *check_identity(struct binary *binary)
{
	const struct profile_image *image = recorded_image(binary);
	struct image_identity identity;
	TRY(elf_file_identify(&binary->file, &identity));

	if (!build_id_matches(identity.build_id, recorded_build_id(binary)) ||
	    identity.content_hash != image->content_hash)
		return error_new(HAS_CHANGED);
	if (identity.size == image->size)
		return !image->symbols_hash || identity.symbols_hash == image->symbols_hash
			       ? NULL
			       : error_new(HAS_CHANGED);

	/* Stripping changes the symbols hash, so here the names themselves are compared. */
	return image->build_id && has_recorded_segments(binary) ? check_names(binary)
								: error_new(HAS_CHANGED);
}

/* The kernel tells nothing of a module's file but its build id. */
static struct error *open_module(struct binary *binary)
{
	struct elf_file *file = &binary->file;
	TRY(module_decompress(&binary->source, binary->path));
	TRY(elf_file_open(file, &binary->source));
	TRY(elf_file_read_sections(file));

	struct build_id id;
	TRY(elf_file_build_id(file, &id));
	if (!build_id_matches(id, recorded_build_id(binary)))
		return error_new(HAS_CHANGED);

	CLEANUP(module_layout_deinit) struct module_layout layout = { 0 };
	TRY(module_check(file));
	TRY(module_layout_recorded(&layout, file, binary->profile, binary->image));
	return module_link(&binary->source, file, &layout);
}

/* `path` lies under `root`, unless that is NULL. */
static struct error *open_checked(struct binary *binary, const char *root, const char *path)
{
	buffer_printf(&binary->found_path, "%s%s", root ? root : "", path);
	binary->path = buffer_text(&binary->found_path);
	TRY(buffer_check(&binary->found_path));
	if (recorded_image(binary)->kind == IMAGE_KERNEL)
		return error_context(vmlinux_open(binary->path, recorded_build_id(binary),
						  &binary->source, &binary->file, &binary->shift),
				     "%s", binary->path);

	TRY(member_path_open(root, path, &binary->source.fd, &binary->container));
	if (is_module(binary))
		return open_module(binary);
	TRY(elf_file_open(&binary->file, &binary->source));
	TRY(elf_file_read_sections(&binary->file));
	return check_identity(binary);
}

/*
 * Tries one path, unless the file is already open. If `open_error` is not NULL, it keeps the first
 * error.
 */
static struct error *try_path(struct binary *binary, const char *root, const char *path,
			      struct error **open_error)
{
	if (binary->file.elf)
		return NULL;
	struct error *err = open_checked(binary, root, path);
	if (err)
		binary_close(binary);
	if (!open_error)
		return error_ignore_unless_oom(err);
	*open_error = error_first(*open_error, err);
	return NULL;
}

static struct error *try_recorded(struct binary *binary, const char *path,
				  struct error **open_error)
{
	if (search_of(binary)->root)
		TRY(try_path(binary, search_of(binary)->root, path, NULL));
	return try_path(binary, NULL, path, open_error);
}

PRINTF_LIKE(2, 3)
static struct error *try_standard_path(struct binary *binary, const char *format, ...)
{
	AUTO_BUFFER struct buffer path = { 0 };
	va_list args;
	va_start(args, format);
	buffer_vprintf(&path, format, args);
	va_end(args);
	TRY(try_recorded(binary, buffer_text(&path), NULL));
	return buffer_check(&path);
}

static struct error *try_build_id_path(struct binary *binary)
{
	const char *build_id = recorded_build_id(binary);
	return try_standard_path(binary, "/usr/lib/debug/.build-id/%.2s/%s.debug", build_id,
				 build_id + strnlen(build_id, 2));
}

/*
 * Looks for vmlinux where distributions and `make install` put it. Each entry has the parts of the
 * path before and after the kernel release.
 */
static struct error *try_kernel(struct binary *binary, struct error **open_error)
{
	static const char *const affixes[][2] = {
		{ "/usr/lib/debug/boot/vmlinux-", "" },
		{ "/usr/lib/debug/lib/modules/", "/vmlinux" },
		{ "/lib/modules/", "/build/vmlinux" },
		{ "/boot/vmlinux-", "" },
	};
	const struct profile *profile = binary->profile;
	FOR_EACH_DEFINED(run, &profile->runs) {
		if (run->vmlinux)
			TRY(try_recorded(binary, profile_text(profile, run->vmlinux), open_error));
		for (size_t i = 0; i < ARRAY_COUNT(affixes); i++)
			TRY(try_standard_path(binary, "%s%s%s", affixes[i][0],
					      profile_text(profile, run->kernel_release),
					      affixes[i][1]));
	}
	return try_build_id_path(binary);
}

/*
 * A module may have been compressed or decompressed since. Failing that, a distribution's debug
 * file gives lines, and Debian's has the code too.
 */
static struct error *try_module(struct binary *binary)
{
	const char *path = recorded_path(binary);
	int length = (int)module_uncompressed_length(path);
	TRY(try_recorded(binary, path, NULL));
	for (size_t i = 0; module_suffix(i); i++)
		TRY(try_standard_path(binary, "%.*s%s", length, path,
				      module_suffix(i) + strlen(".ko")));
	FOR_EACH(file, &search_of(binary)->files.strings) {
		const char *name = text_base_name(file->text);
		if (module_matches_file(path, name) && !text_ends_with(name, ".debug"))
			TRY(try_path(binary, NULL, file->text, NULL));
	}
	TRY(try_standard_path(binary, "/usr/lib/debug%.*s", length, path));
	return try_build_id_path(binary);
}

/* Gives NULL without an archive. */
static const char *archived_path(const struct binary *binary, const char *name, struct buffer *path)
{
	if (!search_of(binary)->archive)
		return NULL;
	buffer_printf(path, "%s/", search_of(binary)->archive);
	file_search_put_build_dir(path, binary->profile, binary->image);
	buffer_printf(path, "/%s", name);
	return buffer_text(path);
}

/* A copy may have a suffix, or in a build-id tree be named after its id. */
static struct error *try_image_path(struct binary *binary, const char *stem)
{
	const char *build_id = recorded_build_id(binary);
	const char *id_stem = build_id + strnlen(build_id, 2);
	FOR_EACH(file, &search_of(binary)->files.strings) {
		const char *name = text_base_name(file->text);
		if (text_starts_with(name, stem) || (*id_stem && text_starts_with(name, id_stem)))
			TRY(try_path(binary, NULL, file->text, NULL));

		AUTO_BUFFER struct buffer member = { 0 };
		if (member_path_in_copy(&member, recorded_path(binary), file->text))
			TRY(try_path(binary, NULL, buffer_text(&member), NULL));
	}
	return NULL;
}

static struct error *try_archive(struct binary *binary)
{
	AUTO_BUFFER struct buffer path = { 0 };
	if (!archived_path(binary, ARCHIVE_BINARY, &path))
		return NULL;
	TRY(try_path(binary, NULL, buffer_text(&path), NULL));
	for (size_t i = 0, length = path.bytes.count; is_module(binary) && module_suffix(i); i++) {
		path.bytes.count = length;
		buffer_put_text(&path, module_suffix(i));
		TRY(try_path(binary, NULL, buffer_text(&path), NULL));
	}
	return buffer_check(&path);
}

static struct error *try_everywhere(struct binary *binary, struct error **open_error)
{
	bool is_kernel = recorded_image(binary)->kind == IMAGE_KERNEL;
	TRY(try_archive(binary));
	if (is_kernel)
		TRY(try_kernel(binary, open_error));
	else
		TRY(is_module(binary) ? try_module(binary)
				      : try_recorded(binary, recorded_path(binary), NULL));
	TRY(try_image_path(binary, is_kernel ? "vmlinux" : text_base_name(recorded_path(binary))));
	if (binary->file.elf)
		return NULL;

	AUTO_BUFFER struct buffer path = { 0 };
	TRY(is_kernel ? debuginfod_fetch_debug(recorded_build_id(binary), &path)
		      : debuginfod_fetch_binary(recorded_build_id(binary), &path));
	return path.bytes.count ? try_path(binary, NULL, buffer_text(&path), NULL) : NULL;
}

/* False where only a path is known, as after an import of text: then no file can prove a match. */
static bool has_identity(const struct profile_image *image)
{
	return image->build_id || image->size || image->content_hash;
}

static bool has_imported_run(const struct profile *profile)
{
	FOR_EACH_DEFINED(run, &profile->runs) {
		if (run->flags & RUN_IMPORTED)
			return true;
	}
	return false;
}

static struct error *explain_unidentified(const struct binary *binary)
{
	const char *problem = profile_text(binary->profile, recorded_image(binary)->problem);
	struct error *err = error_new("the session does not say which build it was");

	/* A recording fails to identify only a file that it could not read. */
	if (*problem && !has_imported_run(binary->profile))
		return error_hint(err, "when it was recorded, %s", problem);
	return error_hint(err, "import with --binary FILE, or record again");
}

static struct error *add_open_hint(struct error *err)
{
	if (err && err->errnum == EACCES)
		return error_hint(
			err, "report as a user who may read it, or point --image-path at a copy");
	if (err && descriptors_ran_out(err->errnum))
		return error_hint(err, "raise the limit with 'ulimit -n'");
	if (err && err->errnum == ENOENT)
		return error_hint(err,
				  "point --image-path at a copy, or record again; if it is in a "
				  "container that still runs, give --root=/proc/PID/root");
	return error_hint(
		err, "put the recorded build back, point --image-path at a copy, or record again");
}

/* Like a vmlinux, a module's file is often not at hand, and only views of lines say so. */
static struct error *explain_missing_module(struct binary *binary, struct error *err)
{
	if (!err || err->errnum != ENOENT)
		return add_open_hint(err);
	error_destroy(err);
	binary->is_absent = true;
	return error_hint(error_new("its file was not found"),
			  "install that kernel's modules or its debug package, or point "
			  "--image-path at the module's .ko file");
}

struct error *binary_open(struct binary *binary, const struct profile *profile, image_id image)
{
	binary->profile = profile;
	binary->image = image;
	binary->path = recorded_path(binary);
	if (recorded_image(binary)->kind == IMAGE_FILE && !has_identity(recorded_image(binary))) {
		binary->is_absent = true;
		return explain_unidentified(binary);
	}
	TRY(sandbox_enter(search_of(binary)->sandbox));

	struct error *open_error = NULL;
	struct error *err = try_everywhere(binary, &open_error);
	if (err || binary->file.elf) {
		error_destroy(open_error);
		return err;
	}

	/*
	 * Open the recorded path again to get its error. A changed file stays open, which is how
	 * code_open() detects it.
	 */
	if (is_module(binary))
		return explain_missing_module(binary,
					      open_checked(binary, NULL, recorded_path(binary)));
	if (recorded_image(binary)->kind != IMAGE_KERNEL)
		return add_open_hint(open_checked(binary, NULL, recorded_path(binary)));
	binary->path = recorded_path(binary);
	binary->is_absent = !open_error;
	if (!recorded_image(binary)->build_id)
		return error_first(open_error,
				   error_new("the session has no build id to check a vmlinux by"));
	return error_hint(
		open_error ? open_error : error_new("its vmlinux was not found"),
		"install that kernel's debug package, or point --image-path at its vmlinux");
}

void binary_close(struct binary *binary)
{
	package_files_close(&binary->packages);
	debug_file_close(&binary->supplement);
	debug_file_close(&binary->separate);
	elf_file_close(&binary->file);
	elf_source_deinit(&binary->source);
	file_close(&binary->container);
	buffer_deinit(&binary->found_path);
}

static struct debug_search widest_search(const struct binary *binary, const char *section)
{
	const struct file_search *search = search_of(binary);
	return (struct debug_search){
		.path = recorded_path(binary),
		.root = search->root,
		.section = section,
		.directories = search->trees.items,
		.files = &search->files,
		.fetch = debuginfod_fetch_debug,
	};
}

/* Under /usr/lib/debug, a module's debug file may have the name of the uncompressed module. */
static struct error *find_module_debug(struct binary *binary, struct debug_search search)
{
	const char *known = *search.path == '[' ? binary->path : search.path;
	AUTO_FREE char *path = strndup(known, module_uncompressed_length(known));
	TRY_ALLOC(path);
	search.path = path;
	search.default_name = text_base_name(path);
	struct debug_file *debug = &binary->separate;
	TRY(debug_file_find(&binary->file, &search, debug));
	if (!debug->file.elf)
		return NULL;

	CLEANUP(module_layout_deinit) struct module_layout layout = { 0 };
	TRY(module_layout_copy(&layout, &debug->file, &binary->file));
	return error_context(module_link(&debug->source, &debug->file, &layout),
			     "its debug file is unusable");
}

/* Gives the binary if it has the section, else a debug file that does, else NULL. */
static struct error *find_section(struct binary *binary, const char *section,
				  const struct elf_file **file)
{
	*file = &binary->file;
	if (elf_file_debug_section(*file, section))
		return NULL;

	AUTO_BUFFER struct buffer archived = { 0 };
	struct debug_search search = widest_search(binary, section);
	search.likely_file = archived_path(binary, ARCHIVE_DEBUG, &archived);
	debug_file_close(&binary->separate);
	TRY(is_module(binary) ? find_module_debug(binary, search)
			      : debug_file_find(&binary->file, &search, &binary->separate));
	*file = binary->separate.file.elf ? &binary->separate.file : NULL;
	return buffer_check(&archived);
}

static struct error *find_packages(struct binary *binary, struct debug_files *files)
{
	/* Split DWARF requires .debug_addr. */
	if (!elf_file_debug_section(files->main, ".debug_addr"))
		return NULL;

	AUTO_BUFFER struct buffer directory = { 0 };
	const struct package_search search = {
		.places = search_of(binary),
		.recorded_path = recorded_path(binary),
		.found_path = binary->path,
		.archive_directory = archived_path(binary, "", &directory),
		.skeleton_fd = files->main->source->fd,
	};
	package_files_close(&binary->packages);
	TRY(package_files_find(&binary->packages, &search));
	files->packages = binary->packages.fds.items;
	files->package_count = binary->packages.fds.count;
	return buffer_check(&directory);
}

struct error *binary_find_debug(struct binary *binary, struct debug_files *files)
{
	*files = (struct debug_files){ 0 };
	const struct elf_file *file;
	TRY(find_section(binary, ".debug_info", &file));
	if (!file)
		return NULL;

	struct debug_search search = widest_search(binary, NULL);
	TRY(debug_file_find_supplement(file, &search, &binary->supplement));
	files->main = file;
	if (binary->supplement.file.elf)
		files->supplement = &binary->supplement.file;
	return find_packages(binary, files);
}

struct error *binary_find_symbols(struct binary *binary, const struct elf_file **file)
{
	return find_section(binary, ".symtab", file);
}

struct error *binary_read_symbols(struct binary *binary, struct functions *functions)
{
	const struct elf_file *file;
	TRY(binary_find_symbols(binary, &file));

	CLEANUP(symbols_deinit) struct symbols symbols = { .functions = functions };
	if (file)
		TRY(symbols_read(&symbols, file, elf_file_section_of_type(file, SHT_SYMTAB)));
	TRY(functions_index(functions));
	TRY(runtime_tables_read_functions(&binary->file, functions));
	return functions_index(functions);
}

struct error *binary_read_image_symbols(const struct profile *profile, image_id image,
					struct functions *functions)
{
	CLEANUP(binary_close) struct binary binary = BINARY_NONE;

	TRY(binary_open(&binary, profile, image));
	return binary_read_symbols(&binary, functions);
}
