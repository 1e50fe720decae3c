// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/annotate/sources.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "libbase/clock.h"
#include "libbase/file.h"
#include "libbase/message.h"
#include "libbase/text.h"
#include "report/debug/archive_layout.h"
#include "report/platform/library_source.h"

#define SOURCE_MAX_BYTES (256 * MIB)

enum {
	NARROW_TAB = 4,
	STANDARD_TAB = 8,
	INDENT_PROBE_BYTES = 8192,
};

struct source_alias {
	string_id recorded;
	file_id file;
	bool is_resolved;
};

struct found_file {
	char path[PATH_MAX];
	struct stat status;
	bool is_copy; /* found in an archive or under --root */
};

void source_search_deinit(struct source_search *search)
{
	string_pool_deinit(&search->directories);
	string_pool_deinit(&search->bases);
}

struct error *source_search_check(const struct source_search *search)
{
	if (search->bases.strings.count && !search->directories.strings.count)
		return error_usage("--base-dirs needs --search-dirs, which take their place");
	return NULL;
}

void sources_deinit(struct sources *sources)
{
	FOR_EACH(file, &sources->files) {
		buffer_deinit(&file->text);
		vector_deinit(&file->line_starts);
	}
	table_deinit(&sources->files);
	table_deinit(&sources->aliases);
	string_pool_deinit(&sources->paths);
}

static bool find_at(const char *path, struct found_file *found)
{
	return file_real_path(path, found->path) && file_stat_regular(found->path, &found->status);
}

PRINTF_LIKE(2, 3) static bool find_at_printf(struct found_file *found, const char *format, ...)
{
	char path[PATH_MAX];
	va_list args;

	va_start(args, format);
	int length = vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	return (size_t)length < sizeof(path) && find_at(path, found);
}

static bool find_below(const struct source_search *search, const char *tail,
		       struct found_file *found)
{
	FOR_EACH(directory, &search->directories.strings) {
		if (find_at_printf(found, "%s/%s", directory->text, tail))
			return true;
	}
	return false;
}

static bool find_rebased(const struct source_search *search, const char *recorded,
			 struct found_file *found)
{
	FOR_EACH(base, &search->bases.strings) {
		if (!text_starts_with(recorded, base->text))
			continue;
		const char *tail = recorded + base->length;
		if ((*tail == '/' || tail[-1] == '/') && find_below(search, tail, found))
			return true;
	}
	return false;
}

static bool find_copy(const struct file_search *places, const char *plain, struct found_file *found)
{
	found->is_copy = (places->archive && find_at_printf(found, "%s/" ARCHIVE_SOURCES "%s",
							    places->archive, plain)) ||
			 (places->root && find_at_printf(found, "%s%s", places->root, plain));
	return found->is_copy;
}

static bool find(const struct sources *sources, const char *recorded, const char *plain,
		 struct found_file *found)
{
	const struct source_search *search = sources->search;

	if ((search && find_rebased(search, recorded, found)) ||
	    (sources->places && find_copy(sources->places, plain, found)) ||
	    (*recorded == '/' && find_at(recorded, found)))
		return true;
	for (const char *tail = recorded; search && tail; tail = strchr(tail + 1, '/')) {
		if (find_below(search, tail, found))
			return true;
	}
	return find_at(recorded, found);
}

void source_normalize_path(struct buffer *out, const char *recorded)
{
	size_t start = out->bytes.count;

	for (const char *part = recorded; *part; part += strspn(part, "/")) {
		size_t length = strcspn(part, "/");
		if (length == 2 && text_starts_with(part, "..")) {
			while (out->bytes.count > start &&
			       out->bytes.items[--out->bytes.count] != '/')
				continue;
		} else if (length > 1 || (length && *part != '.')) {
			buffer_put_u8(out, '/');
			buffer_put(out, part, length);
		}
		part += length;
	}
}

bool source_names_file(const char *recorded)
{
	return *recorded && !(*recorded == '<' && text_ends_with(recorded, ">"));
}

static struct error *add_file(struct sources *sources, const char *recorded, file_id *id)
{
	AUTO_BUFFER struct buffer text = { 0 };
	source_normalize_path(&text, recorded);
	const char *plain = buffer_text(&text);
	TRY(buffer_check(&text));

	struct found_file found = { .is_copy = false };
	bool exists = source_names_file(recorded) && find(sources, recorded, plain, &found);
	const char *location = exists ? found.path : recorded;
	string_id key;
	string_id shown;
	TRY(string_pool_add(&sources->paths, location, &key));
	TRY(string_pool_add(&sources->paths, found.is_copy ? plain : location, &shown));

	struct source_file *file = table_intern(&sources->files, &key);
	TRY_ALLOC(file);
	*id = table_index(&sources->files, file);
	file->path = string_pool_text(&sources->paths, shown);
	file->location = string_pool_text(&sources->paths, key);
	file->exists = exists;
	file->is_library = is_library_source(plain);
	if (exists)
		file->modified = clock_nanoseconds(found.status.st_mtim);
	else
		file->errnum = ENOENT;
	return NULL;
}

struct error *sources_find(struct sources *sources, const char *recorded, file_id *id)
{
	string_id key;
	TRY(string_pool_add(&sources->paths, recorded, &key));
	struct source_alias *alias = table_intern(&sources->aliases, &key);
	TRY_ALLOC(alias);
	if (!alias->is_resolved)
		TRY(add_file(sources, recorded, &alias->file));
	alias->is_resolved = true;
	*id = alias->file;
	return NULL;
}

void source_check_age(struct source_file *file, const struct profile *profile, image_id image,
		      uint64_t build_time)
{
	const struct profile_image *code = &profile->images.items[image];

	if (file->is_stale || file->modified <= build_time)
		return;
	file->is_stale = true;
	message("warning: %s is newer than %s, so its counts may be on the wrong lines", file->path,
		code->kind == IMAGE_JIT ? "the recording" : profile_text(profile, code->path));
}

/* In a file that has no newline, compilers end lines at carriage returns. */
static void normalize_newlines(uint8_t *text, size_t size)
{
	if (memchr(text, '\n', size))
		return;
	for (size_t at = 0; at < size; at++) {
		if (text[at] == '\r')
			text[at] = '\n';
	}
}

/* Returns 0 or an errno value. The text ends with a newline unless it is empty. */
static int read_text(const char *path, struct buffer *text)
{
	struct stat status;
	AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, path, &status);
	if (fd < 0)
		return errno;
	if ((uint64_t)status.st_size > SOURCE_MAX_BYTES)
		return EFBIG;
	if (!status.st_size)
		return 0;

	uint8_t *room = buffer_extend(text, (size_t)status.st_size);
	if (!room)
		return ENOMEM;
	ssize_t size = file_read_at(fd, room, (size_t)status.st_size, 0);
	text->bytes.count = size < 0 ? 0 : (size_t)size;
	normalize_newlines(room, text->bytes.count);
	if (size > 0 && room[size - 1] != '\n')
		buffer_put_u8(text, '\n');
	return size < 0 ? errno : 0;
}

struct error *source_read(struct source_file *file)
{
	if (file->is_read || file->errnum)
		return NULL;
	file->is_read = true;
	file->errnum = read_text(file->location, &file->text);
	TRY(buffer_check(&file->text));

	const uint8_t *text = file->text.bytes.items;
	for (uint32_t at = 0; at < file->text.bytes.count; at++) {
		if (!at || text[at - 1] == '\n')
			TRY(vector_push(&file->line_starts, at));
	}
	return NULL;
}

void source_put_line(struct buffer *out, const struct source_file *file, uint32_t number)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";

	const char *start =
		(const char *)file->text.bytes.items + file->line_starts.items[number - 1];
	size_t length = (size_t)((const char *)rawmemchr(start, '\n') - start);
	if (length && start[length - 1] == '\r')
		length--;
	AUTO_BUFFER struct buffer copy = { 0 };
	buffer_put(&copy, start, length);
	char *piece = buffer_text(&copy);
	out->failed |= copy.failed;
	if (copy.failed)
		return;

	const char *end = piece + length;
	if (number == 1 && text_starts_with(piece, byte_order_mark))
		piece += strlen(byte_order_mark);
	while (piece < end) {
		char *stop = strchrnul(piece, '\t');
		const char *separator = *stop ? "\t" : "\\x00";
		*stop = '\0';
		text_escape(out, piece);
		if (stop < end)
			buffer_put_text(out, separator);
		piece = stop + 1;
	}
}

/* Narrow tabs leave more room for code, but misalign a file that also indents with spaces. */
static size_t tab_width(const struct source_file *file)
{
	const __auto_type bytes = &file->text.bytes;
	return memmem(bytes->items, MIN(bytes->count, INDENT_PROBE_BYTES), "\n  ", 3) ? STANDARD_TAB
										      : NARROW_TAB;
}

void source_put_expanded_line(struct buffer *out, const struct source_file *file, uint32_t number,
			      bool keeps_indent)
{
	AUTO_BUFFER struct buffer line = { 0 };
	size_t tab = tab_width(file);

	source_put_line(&line, file, number);
	const char *text = buffer_text(&line);
	if (!keeps_indent)
		text += strspn(text, " \t");
	while (*text) {
		size_t length = strcspn(text, "\t");
		buffer_put(out, text, length);
		if (text[length])
			buffer_printf(out, "%*s", (int)(tab - text_width(text, length) % tab), "");
		text += length + (text[length] != '\0');
	}
	out->failed |= line.failed;
}
