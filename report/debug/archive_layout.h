// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * What an archive holds. No directory in it is named by a profiled program, and builds that had one
 * path lie apart.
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
