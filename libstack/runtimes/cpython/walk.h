// SPDX-License-Identifier: GPL-3.0-or-later OR GPL-2.0-only
/*
 * Follows CPython's threads and frames through its memory. This is compiled twice: for BPF, where
 * it runs in the sampled thread, and for the collector, which reads a thread that is not running.
 * So it has no loops over untrusted data: its user calls the steps, a bounded number of times.
 *
 * The including file defines PYTHON_STEP, the linkage of a step, and the two functions that are
 * declared below. BPF verifies each step apart, and so each must check its argument for NULL.
 */
#pragma once

#include "libstack/runtimes/cpython/abi.h"

#define PYTHON_INLINE static inline __attribute__((always_inline))

/* Keeps the compiler from rearranging a bounds check into a form that BPF's verifier rejects. */
#define PYTHON_PIN(variable) __asm__ volatile("" : "+r"(variable))

enum {
	PYTHON_RECENT_CODES = 32,
	PYTHON_OWNED_BY_INTERPRETER = 3, /* and any higher `owner`: the frame runs no Python code */
	PYTHON_REFERENCE_TAGS = 3,	 /* the low bits of a _PyStackRef */
	PYTHON_CODE_UNIT_BYTES = 2,
};

/* No function has these ids, since real ones are odd. */
#define PYTHON_NOT_CODE UINT64_C(2)
#define PYTHON_HIDDEN_CODE UINT64_C(4)

struct python_thread {
	uint64_t address;
	uint64_t interpreter;
	uint64_t id; /* its pthread_t */
	uint64_t frame;
};

struct python_walk {
	struct python_layout layout;
	uint64_t
		seed; /* of ids; one process cannot aim at another's, whose seed it does not know */

	/* The search for threads. */
	uint64_t next_interpreter;
	uint64_t next_thread;
	struct python_thread thread;

	/* The walk along one thread's frames. */
	uint64_t frame;
	uint64_t cframe;
	uint64_t code_type; /* the address of PyCode_Type, once it has been seen */
	struct python_recent_code {
		uint64_t address;
		uint64_t id;
	} recent[PYTHON_RECENT_CODES];

	/* The function that was read last. Callers often share its file, which is then kept. */
	struct python_function function;
	uint64_t file_address;
	uint64_t file_hash;
	uint64_t text_address; /* of the content of the text that was read last */
	uint64_t text_bytes;   /* read so far */

	uint64_t object[32]; /* the start of the structure that was read last */
	struct interpreted_stack stack;
	struct interpreted_frame frames[PYTHON_MAX_FRAMES];
};

PYTHON_INLINE bool python_read(struct python_walk *walk, uint64_t address, void *to, uint32_t size);

/* Sees each function that is read. The rest of a long line table is at `more_lines`. */
PYTHON_INLINE void python_define(struct python_walk *walk, uint64_t more_lines);

PYTHON_INLINE bool python_read_object(struct python_walk *walk, uint64_t address, uint8_t size)
{
	return python_read(walk, address, walk->object, size);
}

/* A field of that object. The caller casts it to the field's size. */
PYTHON_INLINE uint64_t python_field(const struct python_walk *walk, uint8_t offset)
{
	return walk->object[offset / sizeof(uint64_t)] >> offset % sizeof(uint64_t) * 8;
}

/* Returns 0 on failure. */
PYTHON_INLINE uint64_t python_read_word(struct python_walk *walk, uint64_t address)
{
	uint64_t word;
	return python_read(walk, address, &word, sizeof(word)) ? word : 0;
}

/* Set `layout` and `seed` first. */
PYTHON_INLINE void python_begin(struct python_walk *walk)
{
	walk->stack = (struct interpreted_stack){ .status = INTERPRETED_WHOLE };
	walk->code_type = walk->file_address = walk->next_thread = walk->text_bytes = 0;
	walk->next_interpreter = python_read_word(walk, walk->layout.interpreters);
	__builtin_memset(walk->recent, 0, sizeof(walk->recent));
}

/* Sets `thread`. */
PYTHON_STEP bool python_read_thread(struct python_walk *walk, uint64_t address)
{
	if (!walk || !python_read_object(walk, address, walk->layout.thread.size))
		return false;
	walk->thread = (struct python_thread){
		.address = address,
		.interpreter = python_field(walk, walk->layout.thread.interpreter),
		.id = python_field(walk, walk->layout.thread.id),
		.frame = python_field(walk, walk->layout.thread.frame),
	};
	return true;
}

/*
 * Moves `thread` through the threads of every interpreter, newest first. Its `id` is 0 after a step
 * that found none. Returns false at the end.
 */
PYTHON_STEP bool python_next_thread(struct python_walk *walk)
{
	if (!walk || (!walk->next_thread && !walk->next_interpreter))
		return false;

	const struct python_layout *layout = &walk->layout;
	uint64_t interpreter = walk->next_interpreter;
	if (!walk->next_thread) {
		walk->next_thread =
			python_read_word(walk, interpreter + layout->interpreter.threads);
		walk->next_interpreter =
			python_read_word(walk, interpreter + layout->interpreter.next);
	}

	bool is_read = walk->next_thread && python_read_thread(walk, walk->next_thread);
	walk->next_thread = is_read ? python_field(walk, layout->thread.next) : 0;
	if (!is_read)
		walk->thread.id = 0;
	return true;
}

PYTHON_INLINE uint64_t python_mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 32;
}

/* Reads the text at `text_address`, whose sizes are set. Returns its hash, or 0 on failure. */
PYTHON_STEP uint64_t python_read_text(struct python_walk *walk, struct python_text *text)
{
	if (!walk || !text)
		return 0;

	uint64_t size = text->size;
	PYTHON_PIN(size);
	if (size < sizeof(text->words))
		text->words[size / sizeof(uint64_t)] = 0;
	else
		size = sizeof(text->words);
	walk->text_bytes += size;
	if (!python_read(walk, walk->text_address, text->words, (uint32_t)size)) {
		walk->stack.absent_address = walk->text_address + size - 1;
		return 0;
	}

	uint64_t hash = python_mix(walk->seed, (uint64_t)text->size << 8 | text->unit_size);
	for (uint64_t i = 0; i < sizeof(text->words) / sizeof(uint64_t); i++) {
		if (i * sizeof(uint64_t) >= text->size)
			break;
		hash = python_mix(hash, text->words[i]);
	}
	return hash | 1;
}

PYTHON_INLINE bool python_read_header(struct python_walk *walk, uint64_t address, uint8_t size)
{
	bool is_read = python_read_object(walk, address, size);
	if (!is_read)
		walk->stack.absent_address = address;
	return is_read;
}

/* Returns as python_read_text(). */
PYTHON_STEP uint64_t python_read_string(struct python_walk *walk, uint64_t address,
					struct python_text *text)
{
	if (!walk || !text || !python_read_header(walk, address, walk->layout.string.ascii_size))
		return 0;

	const struct python_layout *layout = &walk->layout;
	uint64_t length = python_field(walk, layout->string.length);
	uint64_t state = python_field(walk, layout->string.state) >> layout->string.kind_bit % 32;
	uint32_t kind = state & 7;
	bool is_compact = state & 8;
	bool is_ascii = is_compact && state & 16;
	if (!kind || kind & (kind - 1) || length > UINT32_MAX / 4)
		return 0;

	text->size = (uint32_t)length * kind;
	text->unit_size = kind;
	walk->text_address =
		address + (is_ascii ? layout->string.ascii_size : layout->string.compact_size);

	/* An instance of a subclass of `str` has a pointer to its characters in their place. */
	if (!is_compact)
		walk->text_address = python_read_word(walk, walk->text_address);
	return python_read_text(walk, text);
}

/*
 * Hashes all of the table, piece by piece. The first piece is read last, and so is kept. A function
 * whose table cannot be read still has its name.
 */
PYTHON_INLINE uint64_t python_read_line_table(struct python_walk *walk, uint64_t address)
{
	const struct python_layout *layout = &walk->layout;
	struct python_text *table = &walk->function.line_table;
	bool is_read = python_read_header(walk, address, layout->bytes.data);
	uint32_t size = (uint32_t)python_field(walk, layout->bytes.length);
	uint64_t hash = 0;

	table->unit_size = 1;
	for (uint32_t at = PYTHON_MAX_TEXT_BYTES;
	     is_read && at < size && at < PYTHON_MAX_LINE_TABLE_BYTES;
	     at += PYTHON_MAX_TEXT_BYTES) {
		table->size = size - at;
		walk->text_address = address + layout->bytes.data + at;
		hash = python_mix(hash, python_read_text(walk, table));
	}

	table->size = size;
	walk->text_address = address + layout->bytes.data;
	uint64_t first = is_read ? python_read_text(walk, table) : 0;
	if (!first)
		table->size = table->unit_size = 0;
	return python_mix(hash, first);
}

/*
 * The type is known by the size of its instances. Its address would not do, since a program that
 * embeds Python may have a copy of it, nor would its name, whose page BPF may find unmapped.
 */
PYTHON_INLINE bool python_is_code_type(struct python_walk *walk, uint64_t type)
{
	if (type != walk->code_type &&
	    python_read_word(walk, type + walk->layout.type_basic_size) ==
		    walk->layout.code.bytecode)
		walk->code_type = type;
	return type && type == walk->code_type;
}

/* Returns the id of the code object at `address`, or one of the special ones. */
PYTHON_STEP uint64_t python_identify(struct python_walk *walk, uint64_t address)
{
	if (!walk || !python_read_header(walk, address, walk->layout.code.size))
		return PYTHON_NOT_CODE;

	const struct python_layout *layout = &walk->layout;
	struct python_function *function = &walk->function;
	uint64_t name = python_field(walk, layout->code.name);
	uint64_t file = python_field(walk, layout->code.file);
	uint64_t line_table = python_field(walk, layout->code.line_table);
	function->first_line = (uint32_t)python_field(walk, layout->code.first_line);
	if (!python_is_code_type(walk, python_field(walk, layout->code.type)))
		return PYTHON_NOT_CODE;

	/* From 3.13 on, a frame of the interpreter's own code lies under each call of __init__. */
	if (!function->first_line && name == file)
		return PYTHON_HIDDEN_CODE;

	if (file != walk->file_address)
		walk->file_hash = python_read_string(walk, file, &function->file);
	walk->file_address = file;
	uint64_t hash = python_read_string(walk, name, &function->name);
	if (!hash || !file || !walk->file_hash)
		return FUNCTION_UNKNOWN;

	hash = python_mix(python_mix(hash, function->first_line), walk->file_hash);
	function->id = python_mix(hash, python_read_line_table(walk, line_table)) | 1;
	function->address = address;
	function->minor = layout->minor;
	python_define(walk, walk->text_address + sizeof(function->line_table.words));
	return function->id;
}

/* For the frame that was read last, which runs the code object at `code`. */
PYTHON_STEP uint16_t python_find_position(struct python_walk *walk, uint64_t code)
{
	if (!walk)
		return POSITION_UNKNOWN;

	const struct python_layout *layout = &walk->layout;
	uint64_t instruction = python_field(walk, layout->frame.instruction);
	uint64_t copy =
		layout->frame.bytecode ? (uint32_t)python_field(walk, layout->frame.bytecode) : 0;
	uint64_t bytecode = code + layout->code.bytecode;
	if (copy) {
		/* A _PyCodeArray: its size, and then a pointer to each thread's copy. */
		uint64_t copies = python_read_word(walk, code + layout->code.thread_bytecodes);
		bytecode = python_read_word(walk, copies + (1 + copy) * sizeof(uint64_t));
	}

	int64_t offset = (int64_t)(instruction - bytecode);
	if (layout->minor <= 10)
		offset = (int64_t)(int32_t)instruction *
			 (layout->minor == 10 ? PYTHON_CODE_UNIT_BYTES : 1);
	if (offset < 0)
		return offset >= -PYTHON_CODE_UNIT_BYTES ? POSITION_NOT_STARTED : POSITION_UNKNOWN;

	uint64_t position = (uint64_t)offset / PYTHON_CODE_UNIT_BYTES;
	return position < POSITION_UNKNOWN ? (uint16_t)position : POSITION_UNKNOWN;
}

PYTHON_INLINE bool python_stop(struct python_walk *walk, enum interpreted_status status)
{
	walk->stack.status = status;
	walk->frame = 0;
	if (status == INTERPRETED_INVALID)
		walk->stack.count = 0;
	return false;
}

/* Returns NULL if there is no frame yet. */
PYTHON_INLINE struct interpreted_frame *python_last_frame(struct python_walk *walk)
{
	uint64_t index = (uint64_t)walk->stack.count - 1;

	PYTHON_PIN(index);
	if (index >= PYTHON_MAX_FRAMES)
		return NULL;
	PYTHON_PIN(index);
	return &walk->frames[index];
}

PYTHON_STEP bool python_add_frame(struct python_walk *walk, uint64_t function, uint16_t position)
{
	if (!walk)
		return false;

	struct interpreted_frame *last = python_last_frame(walk);
	if (last && last->function == function && last->position == position && !last->anchor) {
		last->repeats++;
		return true;
	}
	if (walk->stack.count >= PYTHON_MAX_FRAMES)
		return python_stop(walk, INTERPRETED_CUT);

	walk->stack.count++;
	last = python_last_frame(walk);
	if (last)
		*last = (struct interpreted_frame){ function, ANCHOR_NONE, position, 0 };
	return true;
}

/*
 * Marks the last frame as an entry. `local` is a variable of the call of the native loop that runs
 * it, or 0 if there is none to be had.
 */
PYTHON_STEP bool python_mark_entry(struct python_walk *walk, uint64_t local)
{
	if (!walk)
		return false;

	const struct python_layout *layout = &walk->layout;
	if (layout->cframe.size) {
		/* The loop publishes its _PyCFrame before it fills it in, so the two must agree. */
		local = walk->cframe;
		walk->cframe = python_read_word(walk, walk->cframe + layout->cframe.previous);
		if (python_read_word(walk, walk->cframe + layout->cframe.frame) != walk->frame)
			return python_stop(walk, INTERPRETED_INVALID);
	}

	struct interpreted_frame *last = python_last_frame(walk);
	if (last && !last->anchor)
		last->anchor = local ? (uint32_t)local | ANCHOR_ADDRESS : ANCHOR_UNKNOWN;
	return true;
}

/* Starts at the innermost frame of `thread`. Its frames are added after any that are there. */
PYTHON_INLINE void python_enter_thread(struct python_walk *walk)
{
	walk->frame = walk->cframe = walk->thread.frame;
	if (walk->layout.cframe.size)
		walk->frame = python_read_word(walk, walk->cframe + walk->layout.cframe.frame);
}

/* Adds the current frame, and moves to its caller. Returns false at the end. */
PYTHON_STEP bool python_next_frame(struct python_walk *walk)
{
	if (!walk || !walk->frame)
		return false;

	const struct python_layout *layout = &walk->layout;
	uint64_t address = walk->frame;
	if (!python_read_object(walk, address, layout->frame.size))
		return python_stop(walk, INTERPRETED_INVALID);

	uint8_t kind = (uint8_t)python_field(walk, layout->frame.kind);
	walk->frame = python_field(walk, layout->frame.previous);
	if (layout->minor >= 12 && kind >= PYTHON_OWNED_BY_INTERPRETER)
		return python_mark_entry(walk, address);

	uint64_t code = python_field(walk, layout->frame.code) & ~(uint64_t)PYTHON_REFERENCE_TAGS;
	uint16_t position = python_find_position(walk, code);
	struct python_recent_code *recent = &walk->recent[code / 16 % PYTHON_RECENT_CODES];
	if (walk->text_bytes > PYTHON_MAX_STACK_TEXT_BYTES)
		return python_stop(walk, INTERPRETED_CUT);
	if (recent->address != code)
		*recent = (struct python_recent_code){ code, python_identify(walk, code) };
	if (!code || recent->id == PYTHON_NOT_CODE)
		return python_stop(walk, INTERPRETED_INVALID);
	if (recent->id != PYTHON_HIDDEN_CODE && !python_add_frame(walk, recent->id, position))
		return false;

	bool is_entry = layout->minor <= 10 || (layout->minor == 11 && kind);
	return !is_entry || python_mark_entry(walk, 0);
}

/* Call this after the last step along a thread's frames. Returns whether they are whole. */
PYTHON_STEP bool python_leave_thread(struct python_walk *walk)
{
	if (!walk || walk->stack.status != INTERPRETED_WHOLE)
		return false;
	if (walk->frame)
		return python_stop(walk, INTERPRETED_CUT);

	/* A generator that yields unlinks its frame, and may do so before it leaves it. */
	const struct interpreted_frame *last = python_last_frame(walk);
	return !last || last->anchor || python_stop(walk, INTERPRETED_INVALID);
}
