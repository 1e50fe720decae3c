// SPDX-License-Identifier: GPL-3.0-or-later
#include "libbase/users.h"

#include <errno.h>
#include <inttypes.h>
#include <pwd.h>
#include <stdio.h>

#include "libbase/text.h"

void users_deinit(struct users *users)
{
	table_deinit(&users->known);
	string_pool_deinit(&users->names);
}

static struct error *look_up(struct users *users, uint32_t uid, string_id *name)
{
	FILE *file = fopen("/etc/passwd", "re");
	TRY_ALLOC(file || errno != ENOMEM);

	char text[4 * KIB];
	struct passwd entry;
	struct passwd *found = NULL;
	while (file && fgetpwent_r(file, &entry, text, sizeof(text), &found) == 0 &&
	       entry.pw_uid != uid)
		continue;
	if (file)
		fclose(file);
	if (!found)
		snprintf(text, sizeof(text), "%" PRIu32, uid);
	return string_pool_add(&users->names, found ? found->pw_name : text, name);
}

struct error *users_name(struct users *users, uint32_t uid, const char **name)
{
	struct known_user *user = table_intern(&users->known, &uid);
	TRY_ALLOC(user);
	if (!user->name)
		TRY(look_up(users, uid, &user->name));
	*name = string_pool_text(&users->names, user->name);
	return NULL;
}

struct error *users_parse(const char *option, const char *text, uint32_t *uid)
{
	const struct passwd *entry = getpwnam(text);
	uint64_t number = entry ? entry->pw_uid : 0;

	if (!entry && (!text_to_u64(text, 10, &number) || number >= UINT32_MAX))
		return error_hint(error_usage("%s: there is no user '%s'", option, text),
				  "'ps -eo user,comm' lists those who run something");
	*uid = (uint32_t)number;
	return NULL;
}
