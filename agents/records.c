// SPDX-License-Identifier: GPL-3.0-or-later
#include "agents/records.h"

#include <jvmticmlr.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agents/methods.h"
#include "libbase/jitdump.h"

struct frame {
	uint32_t method;
	uint32_t line;
};

/* A range of machine code and its inlined frames, the innermost first. */
struct code_range {
	uint32_t start;
	uint32_t end;
	uint32_t depth;
	size_t first_frame;
};

struct inline_info {
	struct method_set set;
	VECTOR(struct code_range) ranges;
	VECTOR(struct frame) frames;
};

static void inline_info_deinit(struct inline_info *info)
{
	method_set_deinit(&info->set);
	vector_deinit(&info->ranges);
	vector_deinit(&info->frames);
}

static bool add_frames(struct inline_info *info, const PCStackInfo *stack)
{
	for (jint i = 0; i < stack->numstackframes; i++) {
		struct frame frame;
		if (!method_set_find(&info->set, stack->methods[i], &frame.method))
			return false;
		frame.line = method_line(&info->set.methods.items[frame.method], stack->bcis[i]);
		if (!succeeded(vector_push(&info->frames, frame)))
			return false;
	}
	return stack->numstackframes > 0;
}

static bool extends_range(const struct inline_info *info, struct code_range last,
			  struct code_range next)
{
	const struct frame *frames = info->frames.items;
	return last.end == next.start && last.depth == next.depth &&
	       memcmp(frames + last.first_frame, frames + next.first_frame,
		      next.depth * sizeof(*frames)) == 0;
}

/* A range with an unresolvable frame is omitted, and so is attributed to the outer method. */
static void add_range(struct inline_info *info, uint32_t start, uint32_t end,
		      const PCStackInfo *stack)
{
	struct code_range next = { start, end, (uint32_t)stack->numstackframes,
				   info->frames.count };
	size_t count = info->ranges.count;

	if (add_frames(info, stack)) {
		if (count && extends_range(info, info->ranges.items[count - 1], next))
			info->ranges.items[count - 1].end = end;
		else if (succeeded(vector_push(&info->ranges, next)))
			return;
	}
	info->frames.count = next.first_frame;
}

static void read_inline_info(struct inline_info *info, struct jvm_code code,
			     const void *compile_info)
{
	const jvmtiCompiledMethodLoadRecordHeader *header = compile_info;
	while (header && header->kind != JVMTI_CMLR_INLINE_INFO)
		header = header->next;
	if (!header)
		return;

	/* HotSpot records a stack at the end address of the range that it describes. */
	const jvmtiCompiledMethodLoadInlineRecord *record = (const void *)header;
	uint32_t start = 0;
	for (jint i = 0; i < record->numpcs; i++) {
		uintptr_t end = (uintptr_t)record->pcinfo[i].pc - (uintptr_t)code.start;
		if (end <= start || end > code.size)
			continue;
		add_range(info, start, (uint32_t)end, &record->pcinfo[i]);
		start = (uint32_t)end;
	}
}

static void put_u32(struct buffer *out, uint32_t value)
{
	buffer_put(out, &value, sizeof(value));
}

static void put_u64(struct buffer *out, uint64_t value)
{
	buffer_put(out, &value, sizeof(value));
}

static void put_string(struct buffer *out, const char *text)
{
	buffer_put(out, text, strlen(text) + 1);
}

static void overwrite(struct buffer *out, size_t offset, const void *bytes, size_t size)
{
	if (!out->failed)
		memcpy(out->bytes.items + offset, bytes, size);
}

/* Returns where the record starts, for end_record(). */
static size_t begin_record(struct buffer *out, enum jitdump_type type)
{
	size_t start = out->bytes.count;
	struct jitdump_prefix prefix = { .type = type };
	buffer_put(out, &prefix, sizeof(prefix));
	return start;
}

static void end_record(struct buffer *out, size_t start)
{
	uint32_t size = (uint32_t)(out->bytes.count - start);
	overwrite(out, start + offsetof(struct jitdump_prefix, size), &size, sizeof(size));
}

static void put_line(struct buffer *out, const uint8_t *address, uint32_t line, const char *file)
{
	put_u64(out, (uintptr_t)address);
	put_u32(out, line);
	put_u32(out, 0); /* the discriminator */
	put_string(out, file);
}

/* A line entry applies until the next one, so line 0 marks the end of the known code. */
static void put_lines(struct buffer *out, struct jvm_code code, const struct inline_info *info)
{
	size_t record = begin_record(out, JITDUMP_LINES);
	put_u64(out, (uintptr_t)code.start);
	size_t count_offset = out->bytes.count;
	uint64_t count = info->ranges.count;
	put_u64(out, count);

	for (size_t i = 0; i < info->ranges.count; i++) {
		const struct code_range *range = &info->ranges.items[i];
		struct frame frame = info->frames.items[range->first_frame];
		const char *file =
			method_set_text(&info->set, info->set.methods.items[frame.method].file);
		put_line(out, code.start + range->start, frame.line, file);

		bool is_last = i + 1 == info->ranges.count;
		if (range->end < (is_last ? code.size : range[1].start)) {
			put_line(out, code.start + range->end, 0, file);
			count++;
		}
	}
	overwrite(out, count_offset, &count, sizeof(count));
	end_record(out, record);
}

static void put_inlines(struct buffer *out, struct jvm_code code, const struct inline_info *info)
{
	size_t record = begin_record(out, JITDUMP_INLINES);
	put_u64(out, (uintptr_t)code.start);
	put_u32(out, (uint32_t)info->set.methods.count);
	for (size_t i = 0; i < info->set.methods.count; i++) {
		const struct method *method = &info->set.methods.items[i];
		put_string(out, method_set_text(&info->set, method->name));
		put_string(out, method_set_text(&info->set, method->file));
	}

	put_u32(out, (uint32_t)info->ranges.count);
	for (size_t i = 0; i < info->ranges.count; i++) {
		const struct code_range *range = &info->ranges.items[i];
		put_u32(out, range->start);
		put_u32(out, range->end);
		put_u32(out, range->depth);
		buffer_put(out, info->frames.items + range->first_frame,
			   range->depth * sizeof(struct frame));
	}
	end_record(out, record);
}

void records_put_load(struct buffer *out, struct jvm_code code, const char *name)
{
	size_t record = begin_record(out, JITDUMP_LOAD);
	put_u32(out, (uint32_t)getpid());
	put_u32(out, (uint32_t)syscall(SYS_gettid));
	put_u64(out, (uintptr_t)code.start);
	put_u64(out, (uintptr_t)code.start);
	put_u64(out, code.size);
	put_u64(out, code.serial);
	put_string(out, name);
	buffer_put(out, code.start, code.size);
	end_record(out, record);
}

void records_put_method(struct buffer *out, struct jvm_code code, jvmtiEnv *jvmti, jmethodID id,
			const void *compile_info)
{
	CLEANUP(inline_info_deinit) struct inline_info info = { .set.jvmti = jvmti };
	uint32_t outer;
	if (!method_set_find(&info.set, id, &outer))
		return;

	read_inline_info(&info, code, compile_info);
	if (info.ranges.count)
		put_lines(out, code, &info);
	if (info.frames.count > info.ranges.count)
		put_inlines(out, code, &info);
	records_put_load(out, code, method_set_text(&info.set, info.set.methods.items[outer].name));
}

void records_put_unload(struct buffer *out, const void *address)
{
	size_t record = begin_record(out, JITDUMP_UNLOAD);
	put_u64(out, (uintptr_t)address);
	end_record(out, record);
}
