// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/archive/contents.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "libbase/file.h"
#include "libbase/message.h"
#include "libbase/text.h"
#include "report/annotate/sources.h"
#include "report/archive/replace.h"
#include "report/debug/archive_layout.h"
#include "report/debug/module_file.h"
#include "report/debug/units.h"

struct archiver {
	const struct profile *profile;
	struct store *store;
	bool with_sources;
	struct used_set needs;
	struct string_pool sources; /* their paths */
};

static void archiver_deinit(struct archiver *archiver)
{
	used_set_deinit(&archiver->needs);
	string_pool_deinit(&archiver->sources);
}

/*
 * Prints `err` as a warning, since the rest of the archive is still useful. Only an out-of-memory
 * error is returned.
 */
static struct error *warn(struct error *err, const char *path, const char *loss)
{
	if (!err || err->kind == ERROR_NO_MEMORY)
		return err;
	message_error(error_context(err, "%s: %s", path, loss));
	return NULL;
}

static struct error *store_named(struct store *store, int fd, struct buffer *name)
{
	const char *text = buffer_text(name);
	TRY(buffer_check(name));
	return store_add(store, fd, text);
}

static struct error *add_to_archive(const struct archiver *archiver, image_id image, int fd,
				    const char *name)
{
	AUTO_BUFFER struct buffer path = { 0 };
	file_search_put_build_dir(&path, archiver->profile, image);
	buffer_printf(&path, "/%s", name);
	return store_named(archiver->store, fd, &path);
}

static struct error *store_supplement(const struct archiver *archiver,
				      struct debug_file *supplement)
{
	struct build_id id;
	TRY(debug_file_id(&supplement->file, &id));
	AUTO_BUFFER struct buffer path = { 0 };
	buffer_put_text(&path, ARCHIVE_SUPPLEMENTS "/");
	text_put_hex(&path, id.bytes, 1);
	buffer_put_u8(&path, '/');
	text_put_hex(&path, id.bytes + 1, (size_t)MAX(id.size, 1) - 1);
	buffer_put_text(&path, ".debug");
	return store_named(archiver->store, supplement->source.fd, &path);
}

static struct error *store_dwo(const struct archiver *archiver, image_id image,
			       const struct split_origin *split)
{
	struct stat status;
	AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, split->path, &status);
	if (fd < 0)
		return warn(error_errno(errno, "it cannot be opened"), split->path, "not archived");

	char name[NAME_MAX];
	snprintf(name, sizeof(name), ARCHIVE_DWO_FORMAT, split->id);
	return add_to_archive(archiver, image, fd, name);
}

static bool uses_package(const split_origins *splits, size_t position)
{
	FOR_EACH(split, splits)
		if (split->package == position)
			return true;
	return false;
}

static struct error *store_splits(const struct archiver *archiver, const struct binary *binary,
				  struct debug_files files, const struct units *units)
{
	AUTO_VECTOR split_origins splits = { 0 };
	TRY(units_list_splits(units, &splits));
	FOR_EACH(split, &splits)
		if (split->path)
			TRY(store_dwo(archiver, binary->image, split));

	size_t stored = 0;
	for (size_t i = 0; i < files.package_count; i++) {
		if (!uses_package(&splits, i + 1))
			continue;
		char name[NAME_MAX];
		snprintf(name, sizeof(name), ARCHIVE_PACKAGE_FORMAT, ++stored);
		TRY(add_to_archive(archiver, binary->image, files.packages[i], name));
	}
	return warn(units_check_splits(units), binary->path, "archived without some inlined calls");
}

static struct error *note_source(struct archiver *archiver, const char *path)
{
	string_id id;
	if (!archiver->with_sources || !source_names_file(path))
		return NULL;
	return string_pool_add(&archiver->sources, path, &id);
}

static struct error *note_stored_sources(struct archiver *archiver, source_id id)
{
	const struct profile *profile = archiver->profile;

	for (; id; id = profile->sources.items[id].inlined_into)
		TRY(note_source(archiver, profile_text(profile, profile->sources.items[id].file)));
	return NULL;
}

static void destroy_units(struct units **units)
{
	units_destroy(*units);
}

/* Looks up the needed addresses, to learn which sources and split units they take. */
static struct error *store_units(struct archiver *archiver, const struct binary *binary,
				 struct debug_files files)
{
	/* Split DWARF requires .debug_addr, so a binary without it has no split units. */
	if (!archiver->with_sources && !elf_file_debug_section(files.main, ".debug_addr"))
		return NULL;
	CLEANUP(destroy_units) struct units *units = NULL;
	TRY(warn(units_create(files, &units), binary->path,
		 "no sources or split debug data archived"));
	if (!units)
		return NULL;

	const struct profile *profile = archiver->profile;
	FOR_EACH_DEFINED(frame, &profile->frames) {
		if (frame->image != binary->image ||
		    !archiver->needs.frames[table_index(&profile->frames, frame)])
			continue;
		AUTO_VECTOR struct position_list positions = { 0 };
		struct elf_vaddr address = { frame->address.value + binary->shift };
		TRY(units_locate(units, address, &positions));
		FOR_EACH(position, &positions.all)
			TRY(note_source(archiver, position->file));
	}
	return store_splits(archiver, binary, files, units);
}

/* A profiled program chooses its own path, which must not lead into the archive's other parts. */
static struct error *store_at_own_path(struct store *store, int fd, const char *path)
{
	AUTO_BUFFER struct buffer normalized = { 0 };
	source_normalize_path(&normalized, path);
	const char *name = buffer_text(&normalized);
	TRY(buffer_check(&normalized));
	name += *name == '/';

	if (archive_is_reserved(name))
		return NULL;
	return warn(store_add(store, fd, name), path, "not at its own path");
}

static struct error *store_image(struct archiver *archiver, image_id image)
{
	const struct profile *profile = archiver->profile;
	const char *path = profile_text(profile, profile->images.items[image].path);
	CLEANUP(binary_close) struct binary binary = BINARY_NONE;
	struct error *err = binary_open(&binary, profile, image);
	bool is_expected = binary.is_absent && profile->images.items[image].kind != IMAGE_FILE;
	if (err)
		return is_expected ? error_ignore_unless_oom(err) : warn(err, path, "not archived");

	/* A compressed module is known by its suffix. */
	char name[NAME_MAX];
	bool is_module = profile->images.items[image].kind == IMAGE_MODULE;
	snprintf(name, sizeof(name), ARCHIVE_BINARY "%s",
		 is_module ? module_compressed_suffix(binary.path) : "");
	/* A member is stored alone, but a list of files can only name its container. */
	bool is_listed_member = binary.container >= 0 && !archiver->store->output.path;
	TRY(add_to_archive(archiver, image, is_listed_member ? binary.container : binary.source.fd,
			   name));
	if (archiver->store->is_oparchive && *path == '/' && binary.container < 0)
		TRY(store_at_own_path(archiver->store, binary.source.fd, path));

	struct debug_files files;
	const struct elf_file *symbols;
	TRY(warn(binary_find_debug(&binary, &files), path, "archived without lines"));
	if (!files.main)
		TRY(binary_find_symbols(&binary, &symbols));
	if (binary.separate.file.elf)
		TRY(add_to_archive(archiver, image, binary.separate.source.fd, ARCHIVE_DEBUG));
	if (files.supplement)
		TRY(store_supplement(archiver, &binary.supplement));
	return files.main ? store_units(archiver, &binary, files) : NULL;
}

static struct error *store_sources(struct archiver *archiver)
{
	CLEANUP(sources_deinit) struct sources found = { .places = archiver->profile->search };
	size_t missing = 0;

	FOR_EACH(source, &archiver->sources.strings) {
		file_id id;
		TRY(sources_find(&found, source->text, &id));
		struct stat status;
		AUTO_CLOSE int fd =
			file_open_regular(AT_FDCWD, sources_file(&found, id)->location, &status);
		if (fd < 0) {
			missing++;
			continue;
		}
		AUTO_BUFFER struct buffer name = { 0 };
		buffer_put_text(&name, ARCHIVE_SOURCES);
		source_normalize_path(&name, source->text);
		TRY(store_named(archiver->store, fd, &name));
	}
	if (missing)
		message("%zu of %" PRIu32
			" source files cannot be read here, and were not archived",
			missing, archiver->sources.strings.count);
	return NULL;
}

/* Sessions from several directories may have one name, and the later ones get a number. */
static struct error *store_session(struct store *store, int fd, const char *session)
{
	uint32_t count = store->names.strings.count;
	for (unsigned serial = 1; store->names.strings.count == count; serial++) {
		/* A leading dot would hide it from globs. */
		const char *base = text_base_name(session);
		AUTO_BUFFER struct buffer name = { 0 };
		buffer_printf(&name, ARCHIVE_SESSIONS "/%s%s", *base == '.' ? "_" : "", base);
		if (serial > 1)
			buffer_printf(&name, ".%u", serial);
		TRY(store_named(store, fd, &name));
	}
	return NULL;
}

static struct error *store_sessions(const struct dataset *data, struct store *store)
{
	FOR_EACH(name, &data->sessions) {
		AUTO_BUFFER struct buffer path = { 0 };
		AUTO_CLOSE int fd = -1;
		if (!strchr(*name, '/'))
			buffer_printf(&path, "%s/", selection_directory(data->selection));
		buffer_put_text(&path, *name);
		const char *text = buffer_text(&path);
		TRY(buffer_check(&path));
		TRY(store_open_session(store, text, &fd));
		TRY(store_session(store, fd, *name));
	}
	return NULL;
}

struct error *contents_store(const struct dataset *data, bool with_sources, struct store *store)
{
	const struct profile *profile = &data->profile;
	CLEANUP(archiver_deinit)
	struct archiver archiver = { profile, store, .with_sources = with_sources };
	TRY(dataset_find_used(data, &archiver.needs));

	for (image_id image = 1; image < profile->images.count; image++) {
		if (archiver.needs.images[image] && image_has_binary(&profile->images.items[image]))
			TRY(store_image(&archiver, image));
	}
	FOR_EACH_DEFINED(frame, &profile->frames) {
		if (archiver.needs.frames[table_index(&profile->frames, frame)])
			TRY(note_stored_sources(&archiver, frame->source));
	}
	TRY(store_sources(&archiver));

	/* Store the sessions last, so that an interrupted archive does not look complete. */
	return store_sessions(data, store);
}
