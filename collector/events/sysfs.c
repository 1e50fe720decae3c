// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/events/sysfs.h"

#include <stdio.h>
#include <string.h>

#include "libbase/text.h"

void sysfs_names_deinit(sysfs_names *names)
{
	FOR_EACH(name, names)
		free(*name);
	vector_deinit(names);
}

static struct error *add_name(sysfs_names *names, const char *name)
{
	TRY(vector_reserve(names, 1));
	names->items[names->count] = strdup(name);
	TRY_ALLOC(names->items[names->count]);
	names->count++;
	return NULL;
}

static int compare_names(const void *a, const void *b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

struct error *sysfs_list(const char *directory, sysfs_names *names)
{
	DIR *stream = opendir(directory);
	if (!stream)
		return NULL;

	struct error *err = NULL;
	for (const struct dirent *entry; !err && (entry = readdir(stream));)
		err = is_not_dot_entry(entry) ? add_name(names, entry->d_name) : NULL;
	closedir(stream);
	vector_sort(names, compare_names);
	return err;
}

bool sysfs_join(char path[PATH_MAX], const char *directory, const char *name)
{
	int length = snprintf(path, PATH_MAX, "%s/%s", directory, name);
	return length >= 0 && length < PATH_MAX;
}

bool sysfs_read(char line[SYSFS_LINE_BYTES], const char *directory, const char *format, ...)
{
	AUTO_BUFFER struct buffer name = { 0 };
	va_list arguments;
	va_start(arguments, format);
	buffer_vprintf(&name, format, arguments);
	va_end(arguments);

	char path[PATH_MAX];
	return !name.failed && sysfs_join(path, directory, buffer_text(&name)) &&
	       file_read_line(path, line, SYSFS_LINE_BYTES);
}

bool sysfs_read_number(const char *directory, const char *name, uint64_t *value)
{
	char line[SYSFS_LINE_BYTES];
	return sysfs_read(line, directory, "%s", name) && text_to_u64(line, 10, value);
}
