// SPDX-License-Identifier: GPL-3.0-or-later

/*
 * Where HotSpot keeps what the reader needs. libjvm exports tables of its own structures for
 * debuggers, gHotSpotVMStructs and gHotSpotVMTypes. They are filled in as the library starts, so
 * they are read from the process and not from the file.
 */
#pragma once

#include "libbase/cursor.h"
#include "libbase/error.h"
#include "libimage/runtimes/runtime_symbol.h"
#include "libmaps/remote_memory.h"

enum {
	MAX_STRUCT_BYTES = 1024 /* no field ends later, and no type is larger */
};

enum field_id {
	/* Static variables. */
	VM_MAJOR_VERSION,
	VM_CALL_STUB_RETURN,
	VM_JAVA_HEAP,
	VM_CODE_HEAP,
	VM_CODE_HEAPS,
	VM_PERF_MEMORY,
	VM_ARCHIVE_START,
	VM_ARCHIVE_END,
	VM_CAN_REDEFINE,

	/* Members. */
	ARRAY_LENGTH,
	ARRAY_DATA,
	JAVA_HEAP_COLLECTIONS,
	HEAP_MEMORY,
	HEAP_SEGMENT_MAP,
	HEAP_SEGMENT_SHIFT,
	SPACE_START,
	SPACE_END,
	BLOCK_IS_USED,
	BLOB_NAME,
	BLOB_SIZE,
	BLOB_CODE,
	BLOB_DATA,
	BLOB_FRAME_COMPLETE,
	BLOB_FRAME_WORDS,
	BLOB_OOP_MAPS,
	BLOB_MUTABLE_DATA,
	BLOB_RELOCATION_SIZE,
	OOP_MAP_COUNT,
	NMETHOD_METHOD,
	NMETHOD_COMPILE_ID,
	NMETHOD_STUBS,
	NMETHOD_DEOPT_HANDLER,
	NMETHOD_DEOPT_MH_HANDLER,
	NMETHOD_ORIGINAL_PC,
	NMETHOD_METADATA,
	NMETHOD_SCOPES,
	NMETHOD_PCS,
	NMETHOD_DEPENDENCIES,
	NMETHOD_IMMUTABLE_DATA,
	PC_DESC_OFFSET,
	PC_DESC_SCOPE,
	METHOD_CONST_METHOD,
	CONST_METHOD_POOL,
	CONST_METHOD_WORDS,
	CONST_METHOD_FLAGS,
	CONST_METHOD_CODE_SIZE,
	CONST_METHOD_NAME,
	CONST_METHOD_SIGNATURE,
	POOL_CLASS,
	POOL_LENGTH,
	POOL_SOURCE_FILE,
	CLASS_NAME,
	CLASS_SOURCE_FILE,
	SYMBOL_LENGTH,
	SYMBOL_BODY,

	/* The sizes of types. */
	SIZEOF_BLOCK,
	SIZEOF_NMETHOD,
	SIZEOF_PC_DESC,
	SIZEOF_CONST_METHOD,
	SIZEOF_POOL,
	FIELD_COUNT,
};

struct field {
	uint64_t offset; /* or a static variable's address, or a type's size */
	uint8_t width;	 /* 0 if this JVM lacks the field */
};

struct hotspot_layout {
	struct field fields[FIELD_COUNT];
};

/* libjvm in a process. */
struct hotspot_library {
	struct remote_memory *memory;
	struct runtime_symbols symbols;
	uint64_t bias;
};

/* The address of a symbol, or 0. */
uint64_t hotspot_library_find(const struct hotspot_library *library, const char *name);

/* Reads an unsigned number of up to 8 bytes. Gives 0 if it cannot be read. */
uint64_t hotspot_library_read(const struct hotspot_library *library, uint64_t address,
			      size_t width);

/* Fails with a clause that says what is wrong with the tables. */
MUST_CHECK struct error *layout_read(struct hotspot_layout *layout,
				     const struct hotspot_library *library);

/* Fails with a clause that names a field which the reader cannot do without. */
MUST_CHECK struct error *layout_check(const struct hotspot_layout *layout);

static inline bool layout_has(const struct hotspot_layout *layout, enum field_id id)
{
	return layout->fields[id].width;
}

static inline uint64_t layout_offset(const struct hotspot_layout *layout, enum field_id id)
{
	return layout->fields[id].offset;
}

/* A member, from a copy of its structure. It is 0 if it is absent. */
static inline uint64_t layout_get(const struct hotspot_layout *layout, enum field_id id,
				  struct cursor object)
{
	uint64_t value = 0;

	cursor_bytes(&object, layout->fields[id].offset);
	cursor_copy(&object, &value, layout->fields[id].width);
	return le64toh(value);
}

/*
 * The same for a member that is an address in some versions, and an offset from `base` in others.
 */
static inline uint64_t layout_get_address(const struct hotspot_layout *layout, enum field_id id,
					  struct cursor object, uint64_t base)
{
	uint64_t value = layout_get(layout, id, object);
	return layout->fields[id].width == sizeof(uint64_t) ? value : base + value;
}
