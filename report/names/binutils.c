// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/names/binutils.h"

#include <bfd.h>
#include <dis-asm.h>
#include <elf.h>

/* From libiberty's demangle.h, which distributions install in different places or not at all. */
enum {
	DMGL_PARAMS = 1 << 0,
	DMGL_ANSI = 1 << 1,
	DMGL_NO_RECURSE_LIMIT = 1 << 18,
};

char *binutils_demangle(const char *name, bool unlimited)
{
	return bfd_demangle(NULL, name,
			    DMGL_PARAMS | DMGL_ANSI | (unlimited ? DMGL_NO_RECURSE_LIMIT : 0));
}

static const struct machine {
	uint16_t number;
	enum bfd_architecture architecture;
	unsigned long variant;
	const char *format;
} machines[] = {
	{ EM_X86_64, bfd_arch_i386, bfd_mach_x86_64, "elf64-x86-64" },
	{ EM_386, bfd_arch_i386, bfd_mach_i386_i386, "elf32-i386" },
	{ EM_AARCH64, bfd_arch_aarch64, bfd_mach_aarch64, "elf64-littleaarch64" },
};

struct disassembler {
	struct disassembly_style style;
	const struct machine *machine;
	disassembler_ftype decode;
	disassemble_info info; /* its stream is the buffer being written */
};

PRINTF_LIKE(2, 3) static int print_plain(void *out, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	buffer_vprintf(out, format, args);
	va_end(args);
	return 0;
}

#ifdef HAVE_STYLED_DISASSEMBLY
PRINTF_LIKE(3, 4)
static int print_styled(void *out, enum disassembler_style style, const char *format, ...)
{
	(void)style;
	va_list args;
	va_start(args, format);
	buffer_vprintf(out, format, args);
	va_end(args);
	return 0;
}
#endif

static void print_target(bfd_vma target, disassemble_info *info)
{
	const struct disassembly_style *style = info->application_data;
	style->put_target(style->context, (struct elf_vaddr){ target }, info->stream);
}

struct error *disassembler_create(struct disassembly_style style, struct disassembler **result)
{
	const struct machine *machine = NULL;
	for (size_t i = 0; i < ARRAY_COUNT(machines); i++) {
		if (machines[i].number == style.machine)
			machine = &machines[i];
	}
	disassembler_ftype decode =
		machine ? disassembler(machine->architecture, false, machine->variant, NULL) : NULL;
	if (!decode)
		return error_new("code for ELF machine %u cannot be disassembled here",
				 style.machine);

	struct disassembler *decoder = malloc(sizeof(*decoder));
	TRY_ALLOC(decoder);
	*decoder = (struct disassembler){ .style = style, .machine = machine, .decode = decode };
	disassemble_info *info = &decoder->info;
#ifdef HAVE_STYLED_DISASSEMBLY
	init_disassemble_info(info, NULL, print_plain, print_styled);
#else
	init_disassemble_info(info, NULL, print_plain);
#endif
	info->arch = machine->architecture;
	info->mach = machine->variant;
	if (style.is_intel && machine->architecture == bfd_arch_i386)
		info->mach |= bfd_mach_i386_intel_syntax;
	info->endian = info->endian_code = BFD_ENDIAN_LITTLE;
	info->print_address_func = print_target;
	info->application_data = &decoder->style;
	disassemble_init_for_target(info);
	*result = decoder;
	return NULL;
}

void disassembler_destroy(struct disassembler *decoder)
{
#ifdef HAVE_DISASSEMBLE_FREE_TARGET
	if (decoder)
		disassemble_free_target(&decoder->info);
#endif
	free(decoder);
}

const char *disassembler_format(const struct disassembler *decoder)
{
	return decoder->machine->format;
}

size_t disassemble(struct disassembler *decoder, struct elf_vaddr address, const uint8_t *bytes,
		   size_t size, struct buffer *out)
{
	disassemble_info *info = &decoder->info;
	info->stream = out;
	info->buffer = (bfd_byte *)bytes;
	info->buffer_vma = address.value;
	info->buffer_length = size;

	size_t start = out->bytes.count;
	int length = decoder->decode(address.value, info);
	if (length <= 0) {
		out->bytes.count = start;
		buffer_printf(out, ".byte 0x%x", bytes[0]);
		return 1;
	}
	while (out->bytes.count > start && out->bytes.items[out->bytes.count - 1] == ' ')
		out->bytes.count--;
	return (size_t)length;
}
