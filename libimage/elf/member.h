// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * ELF files inside other files. A loader can map a library straight from an APK, a JAR or any other
 * container that stores it uncompressed at a page boundary. Only the member's own headers are
 * needed to find it, so the container's format does not matter.
 *
 * The collector calls this, so it reads no more than the fixed-size tables that give a member's
 * size. All of it is untrusted.
 */
#pragma once

#include "libbase/address.h"
#include "libbase/buffer.h"

/* A member's path is its container's, then this, then its name. Android and Java write the same. */
#define MEMBER_SEPARATOR "!/"

/* The most that may lie between the start of a member and a mapping of it. */
#define MEMBER_MAX_SEARCH_BYTES (256 * MIB)

/* All zeroes stands for a whole file. */
struct elf_member {
	struct file_offset start;
	uint64_t size;
};

/* Pages of one file in which no ELF file starts, so that searches can skip them. May be zeroes. */
struct searched_pages {
	struct file_offset first;
	struct file_offset end;
};

/* Finds the member that a mapping at offset `mapped` belongs to, if there is one. */
struct elf_member elf_member_find(int fd, struct file_offset mapped,
				  struct searched_pages *searched);

/* Appends the member's name in a ZIP file, or else its offset, as in "0x3000". */
void elf_member_put_name(struct buffer *name, int fd, struct elf_member member);

/*
 * Copies the member of that name to a file in memory, which has the container's modification time.
 * On success, the caller owns *copy.
 */
MUST_CHECK struct error *elf_member_extract(int fd, const char *name, int *copy);
