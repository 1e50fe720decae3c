// SPDX-License-Identifier: GPL-3.0-or-later
/* The names of users. */
#pragma once

#include "libbase/string_pool.h"

struct known_user {
	uint32_t uid;
	string_id name;
};

/* All zeroes is empty. */
struct users {
	TABLE(uint32_t, struct known_user) known;
	struct string_pool names;
};

void users_deinit(struct users *users);

/*
 * Reads only /etc/passwd, since a directory service may hold up the caller for many seconds. Any
 * other user gets the uid in digits. The result lasts as long as `users`.
 */
MUST_CHECK struct error *users_name(struct users *users, uint32_t uid, const char **name);

/* Takes a name or a uid. */
MUST_CHECK struct error *users_parse(const char *option, const char *text, uint32_t *uid);
