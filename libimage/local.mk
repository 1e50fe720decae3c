# SPDX-License-Identifier: GPL-3.0-or-later
noinst_LIBRARIES += libimage.a
IMAGE_LIBS = libimage.a $(DW_LIBS) $(ELF_LIBS) $(LZMA_LIBS) $(ZLIB_LIBS)

libimage_a_SOURCES = \
	libimage/alias.h \
	libimage/elf/debug_file.c libimage/elf/debug_file.h \
	libimage/elf/file.c libimage/elf/file.h \
	libimage/elf/folded.c libimage/elf/folded.h \
	libimage/elf/frames.c libimage/elf/frames.h \
	libimage/elf/functions.c libimage/elf/functions.h \
	libimage/elf/identity.c libimage/elf/identity.h \
	libimage/elf/names.c libimage/elf/names.h \
	libimage/elf/plt.c libimage/elf/plt.h \
	libimage/elf/symbols.c libimage/elf/symbols.h \
	libimage/elf/types.h \
	libimage/elf/vdso.c libimage/elf/vdso.h \
	libimage/image.c libimage/image.h

libimage_a_SOURCES += \
	libimage/machines/aarch64.c \
	libimage/machines/arm.c \
	libimage/machines/machine.h \
	libimage/machines/machines.c libimage/machines/machines.h \
	libimage/machines/x86.c \
	libimage/unwind/cfi_interpreter.c libimage/unwind/cfi_interpreter.h \
	libimage/unwind/cfi_reader.c libimage/unwind/cfi_reader.h \
	libimage/unwind/register_rule.h \
	libimage/unwind/table_builder.c libimage/unwind/table_builder.h \
	libimage/unwind/table_format.h \
	libimage/unwind/unwind_table.c libimage/unwind/unwind_table.h
