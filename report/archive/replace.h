// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Replaces an old archive by a new one in the same directory, as `oparchive` may. The old one may
 * hold the only copies of its binaries, so the new parts are written to a staging directory, and
 * take the place of the old ones only when they are whole. `path` is for messages.
 */
#pragma once

#include "libbase/error.h"

#define ARCHIVE_STAGING ".new"

/* Strict enough that no other directory passes, whatever its subdirectories are called. */
MUST_CHECK struct error *archive_detect(int directory, bool *is_archive);

/* Whether `name` lies in one of the parts that archive_layout.h lists, or in ARCHIVE_STAGING. */
bool archive_is_reserved(const char *name);

/* Creates the staging directory. Removes what a replacement that failed has left in it. */
MUST_CHECK struct error *archive_begin_replacing(int directory, const char *path);

bool archive_is_being_replaced(int directory);

/* Removes the old parts, and nothing else, and moves the staged ones to their place. */
MUST_CHECK struct error *archive_finish_replacing(int directory, const char *path);
