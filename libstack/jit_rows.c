// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/jit_rows.h"

#include "libbase/file.h"
#include "libbase/text.h"
#include "libmaps/procfs.h"
#include "libstack/arch/x86_64_jit.h"
#include "libstack/cfi.h"
#include "libstack/fallback.h"

#define SETTINGS_MAX_BYTES (16 * MIB)

enum {
	EH_FRAME_ALIGNMENT = 8
};

const struct cfi_row row_jit_cannot_unwind = { .kind = ROW_JIT_CANNOT_UNWIND };

/* The record's addresses are relative, and assume that it directly follows the code. */
static struct error *decode_record(const struct jit_code *code, const struct cpu *cpu,
				   uint64_t offset, union row_builder *draft, bool *is_found)
{
	AUTO_BUFFER struct buffer record = { 0 };
	TRY(jit_dump_load(code->dump, code->extents.unwind, &record));

	struct cursor in = cursor_over(record.bytes.items, record.bytes.count);
	uint64_t size = cursor_u64(&in);
	uint64_t index_size = cursor_u64(&in);
	cursor_u64(&in); /* how much of it is mapped */
	if (in.failed || size > in.left || index_size >= size)
		return NULL;

	CLEANUP(cfi_close) struct cfi cfi = { 0 };
	struct elf_vaddr start = { code->size + -code->size % EH_FRAME_ALIGNMENT };
	TRY(cfi_open_bytes(&cfi, cpu, cursor_over(in.at, (size_t)(size - index_size)), start));
	*is_found = cfi_decode(&cfi, cpu, (struct elf_vaddr){ offset }, draft);
	return NULL;
}

static bool is_python_trampoline(const struct jit_code *code)
{
	return text_starts_with(code->name, "py::") && x86_64_python_trampoline(code->size).left;
}

/* Gives no bytes where they are not known. */
static struct generated_view view_of(const struct jit_code *code, uint64_t offset, bool is_caller)
{
	const struct buffer *bytes = &code->details->bytes;
	struct generated_view view = {
		.code = cursor_over(bytes->bytes.items, bytes->bytes.count),
		.offset = offset,
		.is_caller = is_caller,
		.is_linked_by_helper = code->dump && jit_dump_is_from_v8(code->dump),
	};
	if (!view.code.left && is_python_trampoline(code))
		view.code = x86_64_python_trampoline(code->size);
	return view;
}

struct error *jit_find_row(struct row_set *set, struct jit_code *code, struct runtime_addr address,
			   bool is_caller, const struct cfi_row **row)
{
	const struct cpu *cpu =
		code->dump ? cpu_of_machine((uint16_t)code->dump->header.machine) : cpu_native();
	uint64_t offset = address.value - code->start.value;
	bool is_found = false;
	union row_builder draft;

	/* Python's records do not fit its trampolines at every instruction. */
	memset(&draft, 0, sizeof(draft));
	if (cpu && code->dump && code->extents.unwind.size && !is_python_trampoline(code))
		TRY(decode_record(code, cpu, offset, &draft, &is_found));
	if (is_found)
		return row_set_intern(set, &draft.row, row);

	*row = &row_frame_pointer;
	TRY(jit_code_read(code));
	struct generated_view view = view_of(code, offset, is_caller);
	if (cpu != &cpu_x86_64 || !view.code.left)
		return NULL;

	struct frame_layout layout = x86_64_read_layout(view);
	if (layout.kind == LAYOUT_FRAMELESS) {
		fallback_frameless(&draft.row, cpu, layout.words, layout.has_saved_fp);
		return row_set_intern(set, &draft.row, row);
	}
	if (layout.kind == LAYOUT_UNKNOWN &&
	    !(code->dump && code->dump->traits & JITDUMP_KEEPS_FRAME_POINTERS))
		*row = &row_jit_cannot_unwind;
	return NULL;
}

bool jit_omits_frame_pointers(const struct jit *jit, bool presumed)
{
	for (const struct timeline *timeline = jit ? jit->timelines : NULL; timeline;
	     timeline = timeline->sibling) {
		uint64_t traits = timeline->dump.traits;
		if (traits & (JITDUMP_KEEPS_FRAME_POINTERS | JITDUMP_OMITS_FRAME_POINTERS))
			return traits & JITDUMP_OMITS_FRAME_POINTERS;
	}
	return presumed;
}

/* Goes through the strings of a file in /proc that start with `prefix`. The last mention wins. */
static struct error *scan_settings(uint32_t tid, const char *file, const char *prefix, bool *is_on)
{
	static const char flag[] = "PreserveFramePointer";
	char path[PROCFS_PATH_SIZE];
	AUTO_BUFFER struct buffer content = { 0 };
	TRY(error_ignore_unless_oom(
		file_read_whole(procfs_path(path, tid, file), SETTINGS_MAX_BYTES, &content)));

	for (struct cursor in = cursor_over(content.bytes.items, content.bytes.count); in.left;) {
		const char *text = cursor_string(&in);
		if (in.failed)
			break;
		if (!text_starts_with(text, prefix))
			continue;
		for (const char *at = strstr(text + 1, flag); at; at = strstr(at + 1, flag))
			*is_on = at[-1] == '+';
	}
	return NULL;
}

struct error *jvm_is_told_to_keep_frame_pointers(uint32_t tid, bool *is_told)
{
	/* In the order in which the JVM takes them. */
	*is_told = false;
	TRY(scan_settings(tid, "environ", "JAVA_TOOL_OPTIONS=", is_told));
	TRY(scan_settings(tid, "environ", "JDK_JAVA_OPTIONS=", is_told));
	TRY(scan_settings(tid, "cmdline", "-", is_told));
	return scan_settings(tid, "environ", "_JAVA_OPTIONS=", is_told);
}
