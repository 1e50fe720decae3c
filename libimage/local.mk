# SPDX-License-Identifier: GPL-3.0-or-later
noinst_LIBRARIES += libimage.a
# Only the files that parse ELF need these libraries, and the collector links none of them.
IMAGE_LIBS = libimage.a $(DW_LIBS) $(ELF_LIBS) $(LZMA_LIBS) $(DEFLATE_LIBS) $(SECCOMP_LIBS)

pkglibexec_PROGRAMS += hotbin-parse
hotbin_parse_SOURCES = libimage/helper/main.c
hotbin_parse_LDADD = $(IMAGE_LIBS) $(BASE_LIBS)

libimage_a_SOURCES = \
	libimage/block.c libimage/block.h \
	libimage/elf/ada.c libimage/elf/ada.h \
	libimage/elf/alias.h \
	libimage/elf/build_id.c libimage/elf/build_id.h \
	libimage/elf/debug_paths.c libimage/elf/debug_paths.h \
	libimage/elf/debug_file.c libimage/elf/debug_file.h \
	libimage/elf/dynamic.c libimage/elf/dynamic.h \
	libimage/elf/file.c libimage/elf/file.h \
	libimage/elf/folded.c libimage/elf/folded.h \
	libimage/elf/frames.c libimage/elf/frames.h \
	libimage/elf/functions.c libimage/elf/functions.h \
	libimage/elf/identity.c libimage/elf/identity.h \
	libimage/elf/member.c libimage/elf/member.h \
	libimage/elf/labels.c libimage/elf/labels.h \
	libimage/elf/names.c libimage/elf/names.h \
	libimage/elf/own_vdso.c libimage/elf/own_vdso.h \
	libimage/elf/plt.c libimage/elf/plt.h \
	libimage/elf/relocation.h \
	libimage/elf/symbols.c libimage/elf/symbols.h \
	libimage/elf/synthetic_sections.c libimage/elf/synthetic_sections.h \
	libimage/elf/types.h \
	libimage/elf/vdso.c libimage/elf/vdso.h \
	libimage/elf/xz.c libimage/elf/xz.h \
	libimage/helper/block_writer.c libimage/helper/block_writer.h \
	libimage/helper/parse.c libimage/helper/parse.h \
	libimage/helper/sandbox.c libimage/helper/sandbox.h \
	libimage/helper/worker.c libimage/helper/worker.h \
	libimage/image.c libimage/image.h \
	libimage/loader/debug_candidates.c libimage/loader/debug_candidates.h \
	libimage/loader/helper.c libimage/loader/helper.h \
	libimage/loader/job.c libimage/loader/job.h \
	libimage/loader/loader.c libimage/loader/loader.h \
	libimage/protocol.c libimage/protocol.h

libimage_a_SOURCES += \
	libimage/machines/aarch64.c \
	libimage/machines/arm.c \
	libimage/machines/machine.h \
	libimage/machines/machines.c libimage/machines/machines.h \
	libimage/machines/x86.c \
	libimage/unwind/cfi_interpreter.c libimage/unwind/cfi_interpreter.h \
	libimage/unwind/cfi_reader.c libimage/unwind/cfi_reader.h \
	libimage/unwind/frame_traits.h \
	libimage/unwind/register_rule.h \
	libimage/unwind/runtime_rows.h \
	libimage/unwind/table_builder.c libimage/unwind/table_builder.h \
	libimage/unwind/table_format.h \
	libimage/unwind/unwind_table.c libimage/unwind/unwind_table.h

libimage_a_SOURCES += \
	libimage/runtimes/format.h \
	libimage/runtimes/go.c \
	libimage/runtimes/go_aarch64.c \
	libimage/runtimes/go_calls.c libimage/runtimes/go_calls.h \
	libimage/runtimes/go_cpu.h \
	libimage/runtimes/go_roles.c libimage/runtimes/go_roles.h \
	libimage/runtimes/go_rows.c libimage/runtimes/go_rows.h \
	libimage/runtimes/go_table.c libimage/runtimes/go_table.h \
	libimage/runtimes/go_x86.c \
	libimage/runtimes/loaded_file.c libimage/runtimes/loaded_file.h \
	libimage/runtimes/runtime_symbol.h \
	libimage/runtimes/runtime_tables.c libimage/runtimes/runtime_tables.h \
	libimage/runtimes/symbol_collector.c libimage/runtimes/symbol_collector.h
