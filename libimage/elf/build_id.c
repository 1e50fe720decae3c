// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/elf/build_id.h"

#include <elf.h>

#include "libbase/file.h"
#include "libbase/text.h"

bool has_elf_magic(int fd)
{
	char magic[SELFMAG];
	return file_read_at(fd, magic, SELFMAG, 0) == SELFMAG &&
	       memcmp(magic, ELFMAG, SELFMAG) == 0;
}

static void skip_padding(struct cursor *notes, size_t total, size_t alignment)
{
	size_t padding = (alignment - (total - notes->left) % alignment) % alignment;
	cursor_bytes(notes, MIN(padding, notes->left));
}

struct build_id build_id_from_notes(struct cursor notes, uint64_t alignment)
{
	struct build_id id = { 0 };
	size_t total = notes.left;
	size_t unit = alignment == 8 ? 8 : 4;
	while (notes.left && !id.size) {
		uint32_t name_size = cursor_u32(&notes);
		uint32_t size = cursor_u32(&notes);
		uint32_t type = cursor_u32(&notes);
		const void *name = cursor_bytes(&notes, name_size);
		skip_padding(&notes, total, unit);
		const void *bytes = cursor_bytes(&notes, size);
		skip_padding(&notes, total, unit);
		if (name && bytes && type == NT_GNU_BUILD_ID && size <= sizeof(id.bytes) &&
		    name_size == sizeof(ELF_NOTE_GNU) &&
		    memcmp(name, ELF_NOTE_GNU, name_size) == 0) {
			memcpy(id.bytes, bytes, size);
			id.size = size;
		}
	}
	return id;
}

struct error *build_id_check_kernel(struct build_id id, const char *wanted)
{
	if (!*wanted)
		return error_new("the kernel tells no build id to check it by");

	AUTO_BUFFER struct buffer digits = { 0 };
	text_put_hex(&digits, id.bytes, (size_t)id.size);
	const char *found = buffer_text(&digits);
	TRY(buffer_check(&digits));
	if (strcmp(found, wanted) == 0)
		return NULL;
	return error_new("its build id is %s, but the kernel's is %s", *found ? found : "missing",
			 wanted);
}
