// SPDX-License-Identifier: GPL-3.0-or-later
/* How one runtime's jitdumps deviate from the format. See libstack/runtimes/ for the dialects. */
#pragma once

#include "libbase/cursor.h"
#include "libbase/jitdump.h"
#include "libmaps/jit/code.h"

/* A JIT_CODE_DEBUG_INFO record that is being parsed. */
struct line_record {
	uint8_t *bytes; /* a private copy, which may be repaired in place */
	const struct jit_code *code;
	uint64_t first_address; /* the bounds of its entries' addresses */
	uint64_t last_address;
};

struct jitdump_dialect {
	bool (*matches)(const struct jitdump_header *header);

	/* Line addresses always include the ELF header that `perf inject` puts before the code. */
	bool shifts_line_addresses;

	/* Each jitdump has this many bytes of `state` for the hooks below, zeroed at first. */
	size_t state_size;

	void (*on_load)(void *state, const char *code_name);

	/* Steps over the file name of an entry, and returns it, or NULL if it cannot be known. */
	const char *(*read_file_name)(const void *state, const struct line_record *record,
				      struct cursor *in, bool is_last_entry);
};

/* Gives NULL for a jitdump that follows the format. */
typedef const struct jitdump_dialect *jitdump_dialect_finder(const struct jitdump_header *header);
