// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/names/binutils.h"

#include <bfd.h>
#include <dis-asm.h>

/* From libiberty's demangle.h, which distributions install in different places or not at all. */
enum {
	DMGL_PARAMS = 1 << 0,
	DMGL_ANSI = 1 << 1,
	DMGL_JAVA = 1 << 2,
	DMGL_GNAT = 1 << 15,
	DMGL_DLANG = 1 << 16,
	DMGL_NO_RECURSE_LIMIT = 1 << 18,
};

char *binutils_demangle(const char *name, enum binutils_mangling mangling, bool unlimited)
{
	static const int styles[] = {
		[MANGLING_CXX_OR_RUST] = 0,
		[MANGLING_D] = DMGL_DLANG,
		[MANGLING_GCJ] = DMGL_JAVA,
		[MANGLING_GNAT] = DMGL_GNAT,
	};
	return bfd_demangle(NULL, name,
			    styles[mangling] | DMGL_PARAMS | DMGL_ANSI |
				    (unlimited ? DMGL_NO_RECURSE_LIMIT : 0));
}

struct disassembler {
	struct disassembly_style style;
	const struct report_cpu *cpu;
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
	const struct report_cpu *cpu = report_cpu_by_machine(style.machine);
	const bfd_arch_info_type *arch = NULL;
	if (cpu)
		arch = bfd_scan_arch(style.is_intel && cpu->bfd_intel_name ? cpu->bfd_intel_name
									   : cpu->bfd_name);
	disassembler_ftype decode = arch ? disassembler(arch->arch, false, arch->mach, NULL) : NULL;
	if (!decode)
		return error_new("code for ELF machine %u cannot be disassembled here",
				 style.machine);

	struct disassembler *decoder = malloc(sizeof(*decoder));
	TRY_ALLOC(decoder);
	*decoder = (struct disassembler){ .style = style, .cpu = cpu, .decode = decode };
	disassemble_info *info = &decoder->info;
#ifdef HAVE_STYLED_DISASSEMBLY
	init_disassemble_info(info, NULL, print_plain, print_styled);
#else
	init_disassemble_info(info, NULL, print_plain);
#endif
	info->arch = arch->arch;
	info->mach = arch->mach;
	info->endian = info->endian_code = BFD_ENDIAN_LITTLE;
	info->print_address_func = print_target;
	info->application_data = &decoder->style;
	disassemble_init_for_target(info);
	*result = decoder;
	return NULL;
}

void disassembler_destroy(struct disassembler *decoder)
{
	if (decoder)
		disassemble_free_target(&decoder->info);
	free(decoder);
}

const struct report_cpu *disassembler_cpu(const struct disassembler *decoder)
{
	return decoder->cpu;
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
