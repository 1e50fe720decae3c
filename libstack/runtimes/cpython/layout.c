// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/runtimes/cpython/layout.h"

#include "libstack/arch/cpus.h"

enum {
	OLDEST_MINOR = 8,
	FIRST_SELF_DESCRIBING_MINOR = 13,
	NEWEST_MINOR = 15,
	RELEASE_CANDIDATE = 0xc, /* layouts are final from this release level on */
};

/* clang-format off */
#define UP_TO_3_10 \
	.interpreters = 32, \
	.interpreter = { .next = 0, .threads = 8 }, \
	.thread = { .size = 184, .next = 8, .interpreter = 16, .id = 176, .frame = 24 }, \
	.code = { .size = 128, .type = 8, .name = 112, .file = 104, .line_table = 120, \
		  .first_line = 40, .bytecode = 176 }

#define UP_TO_3_12(ascii_bytes, compact_bytes) \
	.string = { .length = 16, .state = 32, .kind_bit = 2, .ascii_size = (ascii_bytes), \
		    .compact_size = (compact_bytes) }, \
	.bytes = { .length = 16, .data = 32 }, \
	.type_basic_size = 32

/* Here, `interpreters` is an offset into _PyRuntime. */
static const struct python_layout fixed_layouts[] = {
	{ .minor = 8, UP_TO_3_10, UP_TO_3_12(48, 72),
	  .frame = { .size = 108, .previous = 24, .code = 32, .instruction = 104 } },
	{ .minor = 9, UP_TO_3_10, UP_TO_3_12(48, 72),
	  .frame = { .size = 108, .previous = 24, .code = 32, .instruction = 104 } },
	{ .minor = 10, UP_TO_3_10, UP_TO_3_12(48, 72),
	  .frame = { .size = 100, .previous = 24, .code = 32, .instruction = 96 } },
	{ .minor = 11, UP_TO_3_12(48, 72),
	  .interpreters = 40,
	  .interpreter = { .next = 0, .threads = 16 },
	  .thread = { .size = 160, .next = 8, .interpreter = 16, .id = 152, .frame = 56 },
	  .cframe = { .size = 24, .frame = 8, .previous = 16 },
	  .frame = { .size = 72, .previous = 48, .code = 32, .instruction = 56, .kind = 68 },
	  .code = { .size = 144, .type = 8, .name = 128, .file = 112, .line_table = 136,
		    .first_line = 72, .bytecode = 184 } },
	{ .minor = 12, UP_TO_3_12(40, 56),
	  .interpreters = 40,
	  .interpreter = { .next = 0, .threads = 72 },
	  .thread = { .size = 144, .next = 8, .interpreter = 16, .id = 136, .frame = 56 },
	  .cframe = { .size = 16, .frame = 0, .previous = 8 },
	  .frame = { .size = 72, .previous = 8, .code = 0, .instruction = 56, .kind = 70 },
	  .code = { .size = 144, .type = 8, .name = 128, .file = 112, .line_table = 136,
		    .first_line = 68, .bytecode = 192 } },
};

/*
 * _Py_DebugOffsets is an array of 64-bit words. It has a group for each structure, which starts
 * with that structure's size. These are the indices of the groups, which move with each release.
 */
static const struct debug_groups {
	uint8_t thread, frame, code, object, type, bytes, string;
	uint8_t thread_id; /* within its group */
} debug_groups[] = {
	{ 19, 28, 34, 44, 46, 64, 67, 5 }, /* 3.13 */
	{ 22, 31, 39, 50, 52, 74, 77, 5 }, /* 3.14 */
	{ 22, 39, 47, 58, 60, 86, 89, 8 }, /* 3.15 */
};

/* The other indices have not changed. */
enum { DEBUG_VERSION = 1, DEBUG_FREE_THREADED = 2, DEBUG_RUNTIME = 3, DEBUG_INTERPRETER = 6 };
enum { RUNTIME_INTERPRETERS = 2 };
enum { INTERPRETER_NEXT = 2, INTERPRETER_THREADS = 3 };
enum { THREAD_NEXT = 2, THREAD_INTERPRETER = 3, THREAD_FRAME = 4 };
enum { FRAME_PREVIOUS = 1, FRAME_CODE = 2, FRAME_INSTRUCTION = 3, FRAME_OWNER = 5, FRAME_TLBC = 7 };
enum { CODE_FILE = 1, CODE_QUALNAME = 3, CODE_LINES = 4, CODE_FIRST_LINE = 5, CODE_BYTECODE = 9,
       CODE_TLBC = 10 };
enum { OBJECT_TYPE = 1 };
enum { TYPE_NAME = 1 }; /* the basic size follows it */
enum { BYTES_LENGTH = 1, BYTES_DATA = 2 };
enum { STRING_STATE = 1, STRING_LENGTH = 2, STRING_ASCII_SIZE = 3 };
/* clang-format on */

/* What a PyCompactUnicodeObject adds to a PyASCIIObject. */
#define UTF8_CACHE_BYTES 16

/* The walk reads whole words, into a buffer that a byte can index. */
#define MAX_SMALL_OFFSET (UINT8_MAX - 2 * sizeof(uint64_t) - UTF8_CACHE_BYTES)

struct debug_offsets {
	const struct runtime_symbol *runtime;
	bool is_invalid;
};

static uint64_t word_at(const struct runtime_symbol *symbol, size_t index)
{
	struct cursor words = cursor_over(symbol->initial_value, sizeof(symbol->initial_value));
	cursor_bytes(&words, index * sizeof(uint64_t));
	return cursor_u64(&words);
}

static uint16_t offset_of(struct debug_offsets *offsets, size_t group, size_t member)
{
	uint64_t offset = word_at(offsets->runtime, group + member);
	offsets->is_invalid |= offset >= word_at(offsets->runtime, group) || offset > UINT16_MAX;
	return (uint16_t)offset;
}

/* Raises *size, unless it is NULL, so that reading that much includes the member. */
static uint8_t small_offset_of(struct debug_offsets *offsets, size_t group, size_t member,
			       uint8_t *size)
{
	size_t offset = offset_of(offsets, group, member);
	offsets->is_invalid |= offset > MAX_SMALL_OFFSET;
	if (size)
		*size = (uint8_t)MAX(*size, roundup(offset + 1, sizeof(uint64_t)));
	return (uint8_t)offset;
}

static void describe_threads(struct python_layout *layout, struct debug_offsets *offsets,
			     const struct debug_groups *groups)
{
	__auto_type thread = &layout->thread;

	layout->interpreters = offset_of(offsets, DEBUG_RUNTIME, RUNTIME_INTERPRETERS);
	layout->interpreter.next = offset_of(offsets, DEBUG_INTERPRETER, INTERPRETER_NEXT);
	layout->interpreter.threads = offset_of(offsets, DEBUG_INTERPRETER, INTERPRETER_THREADS);
	thread->next = small_offset_of(offsets, groups->thread, THREAD_NEXT, &thread->size);
	thread->interpreter =
		small_offset_of(offsets, groups->thread, THREAD_INTERPRETER, &thread->size);
	thread->frame = small_offset_of(offsets, groups->thread, THREAD_FRAME, &thread->size);
	thread->id = small_offset_of(offsets, groups->thread, groups->thread_id, &thread->size);
}

static void describe_frames(struct python_layout *layout, struct debug_offsets *offsets,
			    const struct debug_groups *groups)
{
	__auto_type frame = &layout->frame;
	__auto_type code = &layout->code;

	frame->previous = small_offset_of(offsets, groups->frame, FRAME_PREVIOUS, &frame->size);
	frame->code = small_offset_of(offsets, groups->frame, FRAME_CODE, &frame->size);
	frame->instruction =
		small_offset_of(offsets, groups->frame, FRAME_INSTRUCTION, &frame->size);
	frame->kind = small_offset_of(offsets, groups->frame, FRAME_OWNER, &frame->size);
	code->type = small_offset_of(offsets, groups->object, OBJECT_TYPE, &code->size);
	code->file = small_offset_of(offsets, groups->code, CODE_FILE, &code->size);
	code->name = small_offset_of(offsets, groups->code, CODE_QUALNAME, &code->size);
	code->line_table = small_offset_of(offsets, groups->code, CODE_LINES, &code->size);
	code->first_line = small_offset_of(offsets, groups->code, CODE_FIRST_LINE, &code->size);
	code->bytecode = offset_of(offsets, groups->code, CODE_BYTECODE);
}

static void describe_objects(struct python_layout *layout, struct debug_offsets *offsets,
			     const struct debug_groups *groups)
{
	__auto_type string = &layout->string;

	layout->type_basic_size =
		small_offset_of(offsets, groups->type, TYPE_NAME, NULL) + sizeof(uint64_t);
	layout->bytes.length = small_offset_of(offsets, groups->bytes, BYTES_LENGTH, NULL);
	layout->bytes.data = small_offset_of(offsets, groups->bytes, BYTES_DATA, NULL);
	string->state = small_offset_of(offsets, groups->string, STRING_STATE, NULL);
	string->length = small_offset_of(offsets, groups->string, STRING_LENGTH, NULL);
	string->ascii_size = small_offset_of(offsets, groups->string, STRING_ASCII_SIZE, NULL);
	string->compact_size = string->ascii_size + UTF8_CACHE_BYTES;
	string->kind_bit = 2;
}

/* From 3.14 on, such a build copies bytecode for each thread, and gives `interned` a whole byte. */
static void describe_free_threading(struct python_layout *layout, struct debug_offsets *offsets,
				    const struct debug_groups *groups)
{
	layout->frame.bytecode =
		small_offset_of(offsets, groups->frame, FRAME_TLBC, &layout->frame.size);
	layout->code.thread_bytecodes = (uint8_t)offset_of(offsets, groups->code, CODE_TLBC);
	offsets->is_invalid |= offset_of(offsets, groups->code, CODE_TLBC) > UINT8_MAX;
	layout->string.kind_bit = 8;
}

static bool read_debug_offsets(struct python_layout *layout, const struct runtime_symbol *runtime)
{
	const struct debug_groups *groups =
		&debug_groups[layout->minor - FIRST_SELF_DESCRIBING_MINOR];
	struct debug_offsets offsets = { .runtime = runtime };

	describe_threads(layout, &offsets, groups);
	describe_frames(layout, &offsets, groups);
	describe_objects(layout, &offsets, groups);
	if (layout->minor >= 14 && word_at(runtime, DEBUG_FREE_THREADED))
		describe_free_threading(layout, &offsets, groups);
	return !offsets.is_invalid;
}

/* As PY_VERSION_HEX, or 0 if it is older than 3.8 or its symbols are missing. */
static uint32_t find_version(struct runtime_symbols symbols, const struct runtime_symbol *runtime)
{
	/* Before 3.11, no symbol holds the version. Each of these is new in its release. */
	static const struct {
		const char *symbol;
		uint32_t version;
	} first_symbols[] = {
		{ "PyIter_Send", 0x030a00f0 },
		{ "PyCMethod_New", 0x030900f0 },
		{ "Py_InitializeFromConfig", 0x030800f0 },
	};
	static const char cookie[8] = { 'x', 'd', 'e', 'b', 'u', 'g', 'p', 'y' };

	if (memcmp(runtime->initial_value, cookie, sizeof(cookie)) == 0)
		return (uint32_t)word_at(runtime, DEBUG_VERSION);

	const struct runtime_symbol *version = runtime_symbols_find(symbols, "Py_Version");
	if (version)
		return (uint32_t)word_at(version, 0);
	for (size_t i = 0; i < ARRAY_COUNT(first_symbols); i++) {
		if (runtime_symbols_find(symbols, first_symbols[i].symbol))
			return first_symbols[i].version;
	}
	return 0;
}

static struct error *check_version(uint32_t version)
{
	uint32_t major = version >> 24;
	uint32_t minor = version >> 16 & 0xff;

	if (!version)
		return error_new("it is older than Python 3.%d, or has lost the symbols that tell "
				 "its version",
				 OLDEST_MINOR);
	if (major != 3 || minor < OLDEST_MINOR || minor > NEWEST_MINOR)
		return error_new("it is Python %u.%u, and hotbin knows 3.%d to 3.%d", major, minor,
				 OLDEST_MINOR, NEWEST_MINOR);
	if ((version >> 4 & 0xf) < RELEASE_CANDIDATE)
		return error_new("it is an alpha or beta of Python 3.%u", minor);
	return NULL;
}

struct error *python_layout_init(struct python_layout *layout, const struct runtime_target *target)
{
	const struct runtime_symbol *runtime = runtime_symbols_find(target->symbols, "_PyRuntime");
	uint32_t version = runtime ? find_version(target->symbols, runtime) : 0;
	const struct cpu *cpu = cpu_of_machine(target->machine);

	if (!cpu || cpu->word_size != sizeof(uint64_t))
		return error_new("it is not built for a 64-bit CPU that hotbin can unwind");
	TRY(check_version(version));

	*layout = (struct python_layout){ .minor = (uint8_t)(version >> 16) };
	if (layout->minor < FIRST_SELF_DESCRIBING_MINOR)
		*layout = fixed_layouts[layout->minor - OLDEST_MINOR];
	else if (!read_debug_offsets(layout, runtime))
		return error_new("its _Py_DebugOffsets are not those of Python 3.%u",
				 layout->minor);
	layout->interpreters += runtime_target_address(target, runtime).value;
	return NULL;
}
