# SPDX-License-Identifier: GPL-3.0-or-later
noinst_LIBRARIES += libstack.a
STACK_LIBS = libstack.a

libstack_a_SOURCES = \
	libstack/arch/aarch64.c \
	libstack/arch/aarch64_decode.c libstack/arch/aarch64_decode.h \
	libstack/arch/aarch64_jit.c libstack/arch/aarch64_jit.h \
	libstack/arch/cpu.h \
	libstack/arch/cpus.c libstack/arch/cpus.h \
	libstack/arch/i386.c \
	libstack/arch/instruction.h \
	libstack/arch/x86.c libstack/arch/x86.h \
	libstack/arch/x86_64.c \
	libstack/arch/x86_64_jit.c libstack/arch/x86_64_jit.h \
	libstack/arch/x86_decode.c libstack/arch/x86_decode.h \
	libstack/arch/x86_encoding.c libstack/arch/x86_encoding.h \
	libstack/cfi_refine.c libstack/cfi_refine.h \
	libstack/cfi_row.h \
	libstack/derive/callee_cache.h \
	libstack/derive/code_reader.c libstack/derive/code_reader.h \
	libstack/derive/derive.c libstack/derive/derive.h \
	libstack/derive/emulator.c libstack/derive/emulator.h \
	libstack/derive/entry.c libstack/derive/entry.h \
	libstack/derive/fp_distance.c libstack/derive/fp_distance.h \
	libstack/derive/frame.c libstack/derive/frame.h \
	libstack/derive/query.h \
	libstack/derive/returns.c libstack/derive/returns.h \
	libstack/derive/search.c libstack/derive/search.h \
	libstack/derive/symbolic.c libstack/derive/symbolic.h \
	libstack/clone_row.c libstack/clone_row.h \
	libstack/expression.c libstack/expression.h \
	libstack/fiber_row.c libstack/fiber_row.h \
	libstack/image_code.c libstack/image_code.h \
	libstack/image_row.c libstack/image_row.h \
	libstack/jit_row.c libstack/jit_row.h \
	libstack/lazy_binding.c libstack/lazy_binding.h \
	libstack/row_cache.c libstack/row_cache.h \
	libstack/row_convert.c libstack/row_convert.h \
	libstack/runtimes/cpython/abi.h \
	libstack/runtimes/cpython/cpython.c libstack/runtimes/cpython/cpython.h \
	libstack/runtimes/cpython/definitions.c libstack/runtimes/cpython/definitions.h \
	libstack/runtimes/cpython/layout.c libstack/runtimes/cpython/layout.h \
	libstack/runtimes/cpython/line_table.c libstack/runtimes/cpython/line_table.h \
	libstack/runtimes/cpython/reader.c libstack/runtimes/cpython/reader.h \
	libstack/runtimes/cpython/trampolines.c libstack/runtimes/cpython/trampolines.h \
	libstack/runtimes/cpython/walk.h \
	libstack/runtimes/fibers.c \
	libstack/runtimes/function_table.c libstack/runtimes/function_table.h \
	libstack/runtimes/go.c \
	libstack/runtimes/hotspot/abi.c libstack/runtimes/hotspot/abi.h \
	libstack/runtimes/hotspot/blobs.c libstack/runtimes/hotspot/blobs.h \
	libstack/runtimes/hotspot/compiled_frames.c \
	libstack/runtimes/hotspot/frames.h \
	libstack/runtimes/hotspot/interpreted_frames.c \
	libstack/runtimes/hotspot/layout.c libstack/runtimes/hotspot/layout.h \
	libstack/runtimes/hotspot/methods.c libstack/runtimes/hotspot/methods.h \
	libstack/runtimes/hotspot/names.c libstack/runtimes/hotspot/names.h \
	libstack/runtimes/hotspot/options.c libstack/runtimes/hotspot/options.h \
	libstack/runtimes/hotspot/reclaim.c libstack/runtimes/hotspot/reclaim.h \
	libstack/runtimes/hotspot/runtime.c \
	libstack/runtimes/hotspot/sites.c libstack/runtimes/hotspot/sites.h \
	libstack/runtimes/hotspot/step.c libstack/runtimes/hotspot/step.h \
	libstack/runtimes/hotspot/stubs.c libstack/runtimes/hotspot/stubs.h \
	libstack/runtimes/hotspot/vm.c libstack/runtimes/hotspot/vm.h \
	libstack/runtimes/interpreted_stack.h \
	libstack/runtimes/interpreter.h \
	libstack/runtimes/kernel.c \
	libstack/runtimes/libc.c \
	libstack/runtimes/runtime.h \
	libstack/runtimes/runtime_frame.h \
	libstack/runtimes/runtimes.c libstack/runtimes/runtimes.h \
	libstack/runtimes/v8.c \
	libstack/runtimes/v8_lines.c libstack/runtimes/v8_lines.h \
	libstack/state.h \
	libstack/unwinder.c libstack/unwinder.h
