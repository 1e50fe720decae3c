// SPDX-License-Identifier: GPL-3.0-or-later
#include "libmaps/kernel/vmlinux.h"

#include <errno.h>
#include <fcntl.h>

#include "libbase/file.h"
#include "libbase/text.h"
#include "libimage/elf/identity.h"
#include "libimage/elf/symbols.h"

static struct error *check_build_id(struct elf_file *file, const char *wanted)
{
	struct build_id id;
	TRY(elf_file_build_id(file, &id));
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

static struct error *find_shift(const struct elf_file *file, uint64_t *shift)
{
	const struct elf_section *section = elf_file_section_of_type(file, SHT_SYMTAB);
	if (!section)
		return error_new("it has been stripped of its symbols");

	CLEANUP(symbol_table_close) struct symbol_table table = { 0 };
	TRY(symbol_table_open(&table, file, section));
	for (uint64_t i = 1; i < table.count; i++) {
		GElf_Sym symbol;
		char *name;
		TRY(symbol_table_get(&table, i, &symbol, &name));
		if (strcmp(name, "_text") == 0) {
			*shift = symbol.st_value - KERNEL_TEXT_VADDR;
			return NULL;
		}
	}
	return error_new("it lacks the symbol _text");
}

struct error *vmlinux_open(const char *path, const char *build_id, struct elf_source *source,
			   struct elf_file *file, uint64_t *shift)
{
	struct stat status;
	source->fd = file_open_regular(AT_FDCWD, path, &status);
	if (source->fd < 0)
		return error_errno(errno, "it cannot be opened");
	TRY(elf_file_open(file, source));
	TRY(check_build_id(file, build_id));
	TRY(elf_file_read_sections(file));
	return find_shift(file, shift);
}
