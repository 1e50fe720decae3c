// SPDX-License-Identifier: GPL-3.0-or-later

/*
 * The memory of a made-up HotSpot on x86-64, laid out much like JDK 17's. Its code cache has the
 * interpreter, the call stub, and Outer.run(), which is compiled with Inner.help() inlined.
 */
#pragma once

#include <elf.h>
#include <stdio.h>

#include "libstack/runtimes/runtime.h"
#include "tests/unit/fake_memory.h"

#define JVM_BASE UINT64_C(0x7f0000000000)

/* Offsets from JVM_BASE. Each member of a structure has a word of its own. */
enum {
	JVM_VERSION = 0x08,
	JVM_CALL_STUB_RETURN = 0x10,
	JVM_JAVA_HEAP = 0x18,
	JVM_CODE_HEAPS = 0x20,
	JVM_SWEEPS = 0x28,
	JVM_COLLECTIONS = 0x30,
	JVM_STUB_LIST = 0x38,
	JVM_SEGMENT_MAP = 0x40,
	JVM_REDEFINITIONS = 0xf0,
	JVM_SAFEPOINTS = 0xf8,
	JVM_CODE_CACHE = 0x100,
	JVM_INTERPRETER = JVM_CODE_CACHE,
	JVM_STUBS = JVM_CODE_CACHE + 0x200,
	JVM_NMETHOD = JVM_CODE_CACHE + 0x400,
	JVM_OUTER = 0xc00,
	JVM_INNER = 0xe00,
	JVM_STACK = 0x1000,
	JVM_OTHER_DATA = 0x1200,
	JVM_BYTES = 0x3000,

	/* From the start of a block in the code cache. */
	JVM_SEGMENT_SHIFT = 7,
	JVM_BLOCK_USED = 0,
	JVM_BLOB = 8,
	JVM_BLOB_SIZE = 16,
	JVM_COMPILE_ID = 64,
	JVM_CODE = 0x100,
	JVM_METADATA = 0x180,
	JVM_PCS = 0x1a0,
	JVM_SCOPES = 0x200,

	/* From the start of Outer.run()'s code. */
	JVM_CALL_RETURN = 10,
	JVM_DEOPT_HANDLER = 0x20,

	/* From the start of a method. */
	JVM_BYTECODES = 0x40,
	JVM_CLASS_NAME = 0x100,
};

struct made_jvm {
	uint8_t bytes[JVM_BYTES];
	size_t used;
	size_t symbol_count;
	struct runtime_symbol symbols[16];
	struct fake_memory memory;
};

static inline void jvm_put(struct made_jvm *jvm, size_t at, uint64_t value)
{
	memcpy(jvm->bytes + at, &value, sizeof(value));
}

static inline void jvm_put_words(struct made_jvm *jvm, size_t at, const uint64_t *words,
				 size_t size)
{
	memcpy(jvm->bytes + at, words, size);
}

#define JVM_WORDS(...) (const uint64_t[]){ __VA_ARGS__ }, sizeof((const uint64_t[]){ __VA_ARGS__ })

/* Returns the address of the copy. */
static inline uint64_t jvm_add(struct made_jvm *jvm, const void *bytes, size_t size)
{
	size_t at = jvm->used;

	memcpy(jvm->bytes + at, bytes, size);
	jvm->used += size + -size % sizeof(uint64_t);
	return JVM_BASE + at;
}

static inline uint64_t jvm_add_text(struct made_jvm *jvm, const char *text)
{
	const uint8_t *found = memmem(jvm->bytes, jvm->used, text, strlen(text) + 1);
	return found ? JVM_BASE + (uint64_t)(found - jvm->bytes)
		     : jvm_add(jvm, text, strlen(text) + 1);
}

static inline void jvm_export(struct made_jvm *jvm, const char *name, uint64_t address)
{
	struct runtime_symbol *symbol = &jvm->symbols[jvm->symbol_count++];

	snprintf(symbol->name, sizeof(symbol->name), "%s", name);
	symbol->address.value = address;
}

struct made_row {
	const char *type;
	const char *member;
	uint64_t offset;
};

static inline uint64_t jvm_add_table(struct made_jvm *jvm, const struct made_row *rows,
				     size_t count)
{
	uint64_t cells[64][3] = { 0 };

	for (size_t i = 0; i < count; i++) {
		cells[i][0] = jvm_add_text(jvm, rows[i].type);
		cells[i][1] = jvm_add_text(jvm, rows[i].member);
		cells[i][2] = rows[i].offset;
	}
	return jvm_add(jvm, cells, (count + 1) * sizeof(*cells));
}

static inline void jvm_add_tables(struct made_jvm *jvm)
{
	static const struct made_row members[] = {
		{ "Abstract_VM_Version", "_vm_major_version", JVM_BASE + JVM_VERSION },
		{ "StubRoutines", "_call_stub_return_address", JVM_BASE + JVM_CALL_STUB_RETURN },
		{ "Universe", "_collectedHeap", JVM_BASE + JVM_JAVA_HEAP },
		{ "CodeCache", "_heaps", JVM_BASE + JVM_CODE_HEAPS },
		{ "GrowableArrayBase", "_len", 0 },
		{ "GrowableArray<int>", "_data", 8 },
		{ "CollectedHeap", "_total_collections", JVM_COLLECTIONS },
		{ "CodeHeap", "_memory", 0 },
		{ "CodeHeap", "_segmap", 16 },
		{ "CodeHeap", "_log2_segment_size", 24 },
		{ "VirtualSpace", "_low_boundary", 0 },
		{ "VirtualSpace", "_high_boundary", 8 },
		{ "HeapBlock::Header", "_used", 0 },
		{ "CodeBlob", "_name", 0 },
		{ "CodeBlob", "_size", 8 },
		{ "CodeBlob", "_code_offset", 16 },
		{ "CodeBlob", "_data_offset", 24 },
		{ "CodeBlob", "_frame_complete_offset", 32 },
		{ "CodeBlob", "_frame_size", 40 },
		{ "nmethod", "_method", 48 },
		{ "nmethod", "_compile_id", 56 },
		{ "nmethod", "_stub_offset", 64 },
		{ "nmethod", "_deopt_handler_offset", 72 },
		{ "nmethod", "_orig_pc_offset", 80 },
		{ "nmethod", "_metadata_offset", 88 },
		{ "nmethod", "_scopes_data_offset", 96 },
		{ "nmethod", "_scopes_pcs_offset", 104 },
		{ "nmethod", "_dependencies_offset", 112 },
		{ "PcDesc", "_pc_offset", 0 },
		{ "PcDesc", "_scope_decode_offset", 8 },
		{ "Method", "_constMethod", 0 },
		{ "ConstMethod", "_constants", 0 },
		{ "ConstMethod", "_constMethod_size", 8 },
		{ "ConstMethod", "_flags", 16 },
		{ "ConstMethod", "_code_size", 24 },
		{ "ConstMethod", "_name_index", 32 },
		{ "ConstMethod", "_signature_index", 40 },
		{ "ConstantPool", "_pool_holder", 0 },
		{ "ConstantPool", "_length", 8 },
		{ "ConstantPool", "_source_file_name_index", 16 },
		{ "Klass", "_name", 0 },
		{ "Symbol", "_length", 0 },
		{ "Symbol", "_body", 2 },
	};
	static const struct made_row types[] = {
		{ "HeapBlock", "", JVM_BLOB }, { "nmethod", "", 120 },	   { "PcDesc", "", 16 },
		{ "ConstMethod", "", 48 },     { "ConstantPool", "", 24 },
	};
	const struct {
		const char *name;
		uint64_t value;
	} variables[] = {
		{ "gHotSpotVMStructs", jvm_add_table(jvm, members, ARRAY_COUNT(members)) },
		{ "gHotSpotVMStructEntryArrayStride", 24 },
		{ "gHotSpotVMStructEntryFieldNameOffset", 8 },
		{ "gHotSpotVMStructEntryOffsetOffset", 16 },
		{ "gHotSpotVMStructEntryAddressOffset", 16 },
		{ "gHotSpotVMTypes", jvm_add_table(jvm, types, ARRAY_COUNT(types)) },
		{ "gHotSpotVMTypeEntryArrayStride", 24 },
		{ "gHotSpotVMTypeEntrySizeOffset", 16 },
	};

	for (size_t i = 0; i < ARRAY_COUNT(variables); i++)
		jvm_export(jvm, variables[i].name, jvm_add(jvm, JVM_WORDS(variables[i].value)));
}

static inline uint64_t jvm_put_symbol(struct made_jvm *jvm, size_t at, const char *text)
{
	jvm_put(jvm, at, strlen(text));
	memcpy(jvm->bytes + at + 2, text, strlen(text) + 1);
	return JVM_BASE + at;
}

/* It has 8 bytecodes. The first four are on `line`, which is below 96, and the rest on the next. */
static inline void jvm_put_method(struct made_jvm *jvm, size_t at, const char *class,
				  const char *name, uint8_t line)
{
	const uint64_t start = JVM_BASE + at;
	const uint8_t lines[] = { 0xff, 0, (uint8_t)(2 * line), 4 << 3 | 1, 0 };

	jvm_put_words(jvm, at, JVM_WORDS(start + 0x10, 0, start + 0x80, 8, 1, 8, 1, 2));
	memcpy(jvm->bytes + at + JVM_BYTECODES + 8, lines, sizeof(lines));
	jvm_put_words(jvm, at + 0x80,
		      JVM_WORDS(start + 0xc0, 4, 3, 0, jvm_put_symbol(jvm, at + 0x140, name),
				jvm_put_symbol(jvm, at + 0x180, "([ILjava/lang/String;)V"),
				jvm_put_symbol(jvm, at + 0x1c0, "Made.java")));
	jvm_put(jvm, at + 0xc0, jvm_put_symbol(jvm, at + JVM_CLASS_NAME, class));
}

static inline void jvm_put_blob(struct made_jvm *jvm, size_t at, size_t size, const char *name,
				struct cursor code)
{
	for (size_t i = 0; i < size >> JVM_SEGMENT_SHIFT; i++)
		jvm->bytes[JVM_SEGMENT_MAP + ((at - JVM_CODE_CACHE) >> JVM_SEGMENT_SHIFT) + i] =
			(uint8_t)i;
	jvm_put_words(jvm, at,
		      JVM_WORDS(true, jvm_add_text(jvm, name), size - JVM_BLOB, JVM_CODE - JVM_BLOB,
				JVM_METADATA - JVM_BLOB, UINT32_MAX));
	memset(jvm->bytes + at + JVM_CODE, 0xf4, JVM_METADATA - JVM_CODE); /* hlt */
	memcpy(jvm->bytes + at + JVM_CODE, code.at, code.left);
}

static inline void jvm_put_code_cache(struct made_jvm *jvm)
{
	/* clang-format off */
	static const uint8_t interpreter[] = {
		0x55, 0x48, 0x8b, 0xec,		/* push rbp; mov rbp, rsp */
		0x41, 0x55, 0x6a, 0x00, 0x53,	/* push r13; push 0; push rbx */
		0x41, 0xff, 0x24, 0xda,		/* jmp [r10 + 8 * rbx] */
		0x48, 0x8b, 0x5d, 0xf8, 0xc9,	/* mov rbx, [rbp - 8]; leave */
		0x41, 0x5d, 0x48, 0x8b, 0xe3,	/* pop r13; mov rsp, rbx */
		0x41, 0xff, 0xe5,		/* jmp r13 */
	};
	static const uint8_t call_stub[] = { 0xff, 0xd6, 0xc9, 0xc3 }; /* call rsi; leave; ret */
	static const uint8_t run[] = {
		0x55, 0x48, 0x83, 0xec, 0x10,	/* push rbp; sub rsp, 16 */
		0xe8, 0x00, 0x00, 0x00, 0x00,	/* call */
		0x56, 0x5e,			/* push rsi; pop rsi */
		0x48, 0x83, 0xc4, 0x10, 0x5d,	/* add rsp, 16; pop rbp */
		0xc3,				/* ret */
	};
	/* clang-format on */

	/* At 1, bytecode 0 of the first method. At 4, bytecode 5 of the second, inlined there. */
	static const uint8_t scopes[] = { 0xff, 0, 1, 1, 1, 2, 6 };
	const uint64_t handler = JVM_CODE + JVM_DEOPT_HANDLER - JVM_BLOB;

	jvm_put_blob(jvm, JVM_INTERPRETER, 0x200, "Interpreter",
		     cursor_over(interpreter, sizeof(interpreter)));
	jvm_put_blob(jvm, JVM_STUBS, 0x200, "StubRoutines (1)",
		     cursor_over(call_stub, sizeof(call_stub)));
	jvm_put_blob(jvm, JVM_NMETHOD, 0x600, "nmethod", cursor_over(run, sizeof(run)));
	jvm_put_words(jvm, JVM_NMETHOD + JVM_BLOB + 32,
		      JVM_WORDS(5, 4, JVM_BASE + JVM_OUTER, 1, handler, handler, 8,
				JVM_METADATA - JVM_BLOB, JVM_SCOPES - JVM_BLOB, JVM_PCS - JVM_BLOB,
				JVM_PCS - JVM_BLOB + 32));
	jvm_put_words(jvm, JVM_NMETHOD + JVM_METADATA,
		      JVM_WORDS(JVM_BASE + JVM_OUTER, JVM_BASE + JVM_INNER));
	jvm_put_words(jvm, JVM_NMETHOD + JVM_PCS, JVM_WORDS(UINT32_MAX, 0, JVM_CALL_RETURN, 4));
	memcpy(jvm->bytes + JVM_NMETHOD + JVM_SCOPES, scopes, sizeof(scopes));
}

/* `jvm` starts as zeroes, and must stay in place. Its collections count as unloading classes. */
static inline void made_jvm_init(struct made_jvm *jvm)
{
	const uint64_t call_stub = JVM_BASE + JVM_STUBS + JVM_CODE;

	jvm->used = JVM_OTHER_DATA;
	jvm->memory = fake_memory_over((struct runtime_addr){ JVM_BASE }, jvm->bytes, JVM_BYTES);
	jvm_add_tables(jvm);
	jvm_export(jvm, "_ZN14NMethodSweeper11_traversalsE", JVM_BASE + JVM_SWEEPS);
	jvm_export(jvm, "_ZN12StubCodeDesc5_listE", JVM_BASE + JVM_STUB_LIST);
	jvm_export(jvm, "_ZN11JvmtiExport19_redefinition_countE", JVM_BASE + JVM_REDEFINITIONS);
	jvm_export(jvm, "_ZN20SafepointSynchronize18_safepoint_counterE",
		   JVM_BASE + JVM_SAFEPOINTS);
	jvm_put_code_cache(jvm);
	jvm_put_method(jvm, JVM_OUTER, "made/Outer", "run", 10);
	jvm_put_method(jvm, JVM_INNER, "made/Inner+0x07f0", "help", 20);

	uint64_t heap = jvm_add(jvm, JVM_WORDS(JVM_BASE + JVM_CODE_CACHE, JVM_BASE + JVM_OUTER,
					       JVM_BASE + JVM_SEGMENT_MAP, JVM_SEGMENT_SHIFT));
	uint64_t heaps = jvm_add(jvm, JVM_WORDS(heap));
	uint64_t name = jvm_add_text(jvm, "call_stub");
	jvm_put(jvm, JVM_CODE_HEAPS, jvm_add(jvm, JVM_WORDS(1, heaps)));
	jvm_put(jvm, JVM_STUB_LIST,
		jvm_add(jvm, JVM_WORDS(0, 0, name, call_stub, call_stub + 4, 0)));
	jvm_put_words(jvm, JVM_VERSION, JVM_WORDS(17, call_stub + 2, JVM_BASE));
}

MUST_CHECK static inline struct error *made_jvm_open(struct made_jvm *jvm,
						     struct runtime_instance **instance)
{
	const struct runtime_target target = { .path = "/made/libjvm.so",
					       .machine = EM_X86_64,
					       .symbols = { jvm->symbols, jvm->symbol_count },
					       .memory = &jvm->memory.memory };
	return runtime_hotspot.open(&target, instance);
}

static inline void made_jvm_close(struct runtime_instance *instance)
{
	error_destroy(instance->problem);
	instance->destroy(instance);
}

/* A thread whose dump is the JVM's stack. `sp` and `fp` are offsets in that. */
static inline struct thread_state made_jvm_thread(const struct made_jvm *jvm, uint64_t pc,
						  size_t sp, size_t fp)
{
	struct thread_state state = {
		.cpu = &cpu_x86_64,
		.stack = { { JVM_BASE + JVM_STACK },
			   cursor_over(jvm->bytes + JVM_STACK, JVM_OTHER_DATA - JVM_STACK) },
	};

	registers_set(&state.registers, cpu_x86_64.program_counter, pc);
	registers_set(&state.registers, cpu_x86_64.stack_pointer, JVM_BASE + JVM_STACK + sp);
	registers_set(&state.registers, cpu_x86_64.frame_pointer, JVM_BASE + JVM_STACK + fp);
	return state;
}
