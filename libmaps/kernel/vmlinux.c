// SPDX-License-Identifier: GPL-3.0-or-later
#include "libmaps/kernel/vmlinux.h"

#include <errno.h>
#include <fcntl.h>

#include "libbase/file.h"
#include "libimage/elf/identity.h"
#include "libimage/elf/symbols.h"

struct error *vmlinux_open(const char *path, const char *build_id, struct elf_source *source,
			   struct elf_file *file, uint64_t *shift)
{
	struct stat status;
	source->fd = file_open_regular(AT_FDCWD, path, &status);
	if (source->fd < 0)
		return error_errno(errno, "it cannot be opened");
	TRY(elf_file_open(file, source));

	struct build_id id;
	TRY(elf_file_build_id(file, &id));
	TRY(build_id_check_kernel(id, build_id));
	TRY(elf_file_read_sections(file));

	struct elf_vaddr text;
	TRY(symbols_find_kernel_text(file, &text));
	*shift = text.value - KERNEL_TEXT_VADDR;
	return NULL;
}
