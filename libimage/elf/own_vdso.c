// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/elf/own_vdso.h"

#include <link.h>
#include <sys/auxv.h>

struct error *vdso_find_own(struct cursor *bytes)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes it as a number */
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	if (!header)
		return error_new("the kernel provides no vDSO");

	/* The header is the kernel's, so it can be trusted. The section table ends the file. */
	*bytes = cursor_over(header,
			     header->e_shoff + (size_t)header->e_shnum * header->e_shentsize);
	return NULL;
}
