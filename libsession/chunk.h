// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The outer layer of a session file: a header, then compressed chunks with checksums. This layer
 * distinguishes a truncated file from a corrupt one.
 */
#pragma once

#include <zstd.h>

#include "libbase/buffer.h"

enum {
	SESSION_FORMAT_VERSION = 1,
	SESSION_HEADER_SIZE = 16,
	CHUNK_HEADER_SIZE = 24,
};

/* The most that one chunk may hold, before compression. */
#define CHUNK_MAX_BYTES (64 * MIB)

enum chunk_type {
	CHUNK_BEGIN = 1,   /* starts a run; ids restart from 1 */
	CHUNK_MORE = 2,	   /* continues the run */
	CHUNK_RESTART = 3, /* continues the run; ids restart from 1 */
	CHUNK_END = 4,	   /* marks the run as complete */
};

/*
 * A chunk's uncompressed content. `breaks` are the offsets at which large columns end. The
 * compressor starts a new zstd block at each, so that the column gets its own entropy tables.
 */
struct chunk_payload {
	struct buffer content;
	VECTOR(size_t) breaks;
};

void chunk_put_file_header(struct buffer *out);

/* Appends a whole chunk to `out`. */
MUST_CHECK struct error *chunk_put(struct buffer *out, ZSTD_CCtx *compressor, enum chunk_type type,
				   const struct chunk_payload *payload);

enum chunk_state {
	CHUNK_READY,
	CHUNK_NO_MORE,
	CHUNK_TORN,    /* the file ends inside this chunk */
	CHUNK_DAMAGED, /* a checksum is wrong */
};

struct chunk_reader {
	int fd;		 /* not owned */
	uint64_t offset; /* where the current chunk starts */
	uint64_t next;
	enum chunk_state state;
	uint32_t type; /* enum chunk_type, or one from a later version */
	uint32_t content_size;
	struct buffer stored;
	struct buffer content;
	ZSTD_DCtx *decompressor;
};

/* Checks the file's header. The reader needs chunk_reader_deinit() after a failure too. */
MUST_CHECK struct error *chunk_reader_init(struct chunk_reader *reader, int fd);
void chunk_reader_deinit(struct chunk_reader *reader);

/* Reads and verifies the next chunk, and sets `state`. */
MUST_CHECK struct error *chunk_reader_next(struct chunk_reader *reader);

/* Decompresses the current chunk into `content`. */
MUST_CHECK struct error *chunk_reader_decompress(struct chunk_reader *reader);
