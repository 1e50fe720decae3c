// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * What an archive holds. A profiled program cannot choose the name of an image's directory, and
 * different builds from the same path get different directories.
 *
 *   sessions/NAME                  the session files, unchanged
 *   images/IDENTITY/binary         by build id, size and any symbols hash, or content hash and size
 *   images/IDENTITY/binary.ko.xz   in place of that, a compressed module; or .ko.zst or .ko.gz
 *   images/IDENTITY/debug          its separate debug file
 *   images/IDENTITY/ID.dwo         a split unit, by its DWO id; hotbin also reads it by its name
 *   images/IDENTITY/N.dwp          its DWARF packages, counted from 1
 *   sources/PATH                   source files, if they were asked for
 *   .build-id/XX/REST.debug        dwz's supplements, as under /usr/lib/debug
 *   PATH                           from oparchive only: each binary again, for OProfile's scripts
 */
#pragma once

#define ARCHIVE_SESSIONS "sessions"
#define ARCHIVE_IMAGES "images"
#define ARCHIVE_BINARY "binary"
#define ARCHIVE_DEBUG "debug"
#define ARCHIVE_DWO_FORMAT "%016" PRIx64 ".dwo"
#define ARCHIVE_PACKAGE_FORMAT "%zu.dwp"
#define ARCHIVE_SOURCES "sources"
#define ARCHIVE_SUPPLEMENTS ".build-id"

/* The top-level directories. Sessions come first, since without them it is no archive. */
#define ARCHIVE_PARTS                                                                  \
	{                                                                              \
		ARCHIVE_SESSIONS, ARCHIVE_IMAGES, ARCHIVE_SOURCES, ARCHIVE_SUPPLEMENTS \
	}
