// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/events/sysfs.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "libbase/text.h"

void sysfs_names_deinit(struct sysfs_names *names)
{
	FOR_EACH(entry, names)
		free(*entry);
	free(names->items);
}

struct error *sysfs_list(const char *directory, const char *name, struct sysfs_names *names)
{
	char path[PATH_MAX];
	if (!sysfs_join(path, directory, name))
		return NULL;

	int count = scandir(path, &names->items, is_not_dot_entry, versionsort);
	TRY_ALLOC(count >= 0 || errno != ENOMEM);
	names->count = (size_t)MAX(count, 0);
	return NULL;
}

const char *sysfs_names_find(const struct sysfs_names *names, const char *wanted)
{
	FOR_EACH(entry, names) {
		if (strcasecmp((*entry)->d_name, wanted) == 0)
			return (*entry)->d_name;
	}
	return NULL;
}

bool sysfs_join(char path[PATH_MAX], const char *directory, const char *name)
{
	int length = snprintf(path, PATH_MAX, "%s/%s", directory, name);
	return length >= 0 && length < PATH_MAX;
}

bool sysfs_read(char line[SYSFS_LINE_BYTES], const char *directory, const char *format, ...)
{
	char name[PATH_MAX];
	va_list arguments;
	va_start(arguments, format);
	int length = vsnprintf(name, sizeof(name), format, arguments);
	va_end(arguments);

	char path[PATH_MAX];
	return length >= 0 && length < PATH_MAX && sysfs_join(path, directory, name) &&
	       file_read_line(path, line, SYSFS_LINE_BYTES);
}

bool sysfs_read_number(const char *directory, const char *name, uint64_t *value)
{
	char line[SYSFS_LINE_BYTES];
	return sysfs_read(line, directory, "%s", name) && text_to_u64(line, 10, value);
}
