// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * What an archive holds. A profiled program cannot choose the name of an image's directory, and
 * different builds from the same path get different directories.
 *
 *   sessions/NAME                  the session files, unchanged
 *   images/IDENTITY/binary         by build id, size and any symbols hash, or content hash and size
 *   images/IDENTITY/debug          its separate debug file
 *   images/IDENTITY/NAME.dwo       its split debug data
 *   sources/PATH                   source files, if they were asked for
 *   .build-id/XX/REST.debug        dwz's supplements, as under /usr/lib/debug
 */
#pragma once

#define ARCHIVE_SESSIONS "sessions"
#define ARCHIVE_IMAGES "images"
#define ARCHIVE_BINARY "binary"
#define ARCHIVE_DEBUG "debug"
#define ARCHIVE_SOURCES "sources"
