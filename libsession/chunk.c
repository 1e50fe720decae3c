// SPDX-License-Identifier: GPL-3.0-or-later
#include "libsession/chunk.h"

#include <errno.h>
#include <xxhash.h>

#include "libbase/cursor.h"
#include "libbase/file.h"

static const uint8_t magic[8] = { 0x89, 'H', 'O', 'T', 'B', 'I', 'N', '\n' };

/* The file header and each chunk header end with a checksum of their other bytes. */
static uint32_t header_checksum(const uint8_t *header, size_t size)
{
	return (uint32_t)XXH3_64bits(header, size - sizeof(uint32_t));
}

static bool header_is_valid(const uint8_t *header, size_t size)
{
	struct cursor check = cursor_over(header + size - sizeof(uint32_t), sizeof(uint32_t));
	return cursor_u32(&check) == header_checksum(header, size);
}

static void put_header_checksum(struct buffer *out, size_t size)
{
	if (out->failed)
		return;
	const uint8_t *end = out->bytes.items + out->bytes.count + sizeof(uint32_t);
	buffer_put_u32(out, header_checksum(end - size, size));
}

void chunk_put_file_header(struct buffer *out)
{
	buffer_put(out, magic, sizeof(magic));
	buffer_put_u32(out, SESSION_FORMAT_VERSION);
	put_header_checksum(out, SESSION_HEADER_SIZE);
}

static struct error *compress_piece(ZSTD_CCtx *compressor, ZSTD_inBuffer *in, ZSTD_EndDirective end,
				    struct buffer *out)
{
	for (size_t pending = 1; pending;) {
		size_t size = ZSTD_compressBound(in->size - in->pos);
		ZSTD_outBuffer room = { .dst = buffer_extend(out, size), .size = size };
		TRY_ALLOC(room.dst);
		pending = ZSTD_compressStream2(compressor, &room, in, end);
		if (ZSTD_isError(pending))
			return error_new("cannot compress: %s", ZSTD_getErrorName(pending));
		out->bytes.count -= size - room.pos;
	}
	return NULL;
}

static struct error *compress(ZSTD_CCtx *compressor, const struct chunk_payload *payload,
			      struct buffer *out)
{
	ZSTD_inBuffer in = { .src = payload->content.bytes.items };

	ZSTD_CCtx_reset(compressor, ZSTD_reset_session_only);
	ZSTD_CCtx_setPledgedSrcSize(compressor, payload->content.bytes.count);
	FOR_EACH(place, &payload->breaks) {
		in.size = *place;
		TRY(compress_piece(compressor, &in, ZSTD_e_flush, out));
	}
	in.size = payload->content.bytes.count;
	return compress_piece(compressor, &in, ZSTD_e_end, out);
}

struct error *chunk_put(struct buffer *out, ZSTD_CCtx *compressor, enum chunk_type type,
			const struct chunk_payload *payload)
{
	TRY(buffer_check(&payload->content));
	if (payload->content.bytes.count > CHUNK_MAX_BYTES)
		return error_new("a chunk would pass the limit of %zu bytes", CHUNK_MAX_BYTES);

	AUTO_BUFFER struct buffer stored = { 0 };
	TRY(compress(compressor, payload, &stored));

	buffer_put_u32(out, type);
	buffer_put_u32(out, (uint32_t)stored.bytes.count);
	buffer_put_u32(out, (uint32_t)payload->content.bytes.count);
	buffer_put_u64(out, XXH3_64bits(stored.bytes.items, stored.bytes.count));
	put_header_checksum(out, CHUNK_HEADER_SIZE);
	buffer_put(out, stored.bytes.items, stored.bytes.count);
	return buffer_check(out);
}

struct error *chunk_reader_init(struct chunk_reader *reader, int fd)
{
	*reader = (struct chunk_reader){ .fd = fd, .next = SESSION_HEADER_SIZE };

	uint8_t header[SESSION_HEADER_SIZE];
	ssize_t got = file_read_at(fd, header, sizeof(header), 0);
	if (got < 0)
		return error_errno(errno, "cannot read");
	if (memcmp(header, magic, MIN((size_t)got, sizeof(magic))) != 0)
		return error_hint(error_new("not a hotbin session"),
				  "'hotbin record' makes one; --session-dir says where");
	if (got < SESSION_HEADER_SIZE)
		return error_hint(error_new("the session is empty or ends inside its header"),
				  "record it again");

	struct cursor fields = cursor_over(header + sizeof(magic), sizeof(uint32_t));
	uint32_t version = cursor_u32(&fields);
	if (!header_is_valid(header, sizeof(header)) || version == 0)
		return error_hint(error_new("the session's header is damaged"), "record it again");
	if (version > SESSION_FORMAT_VERSION)
		return error_hint(error_new("the session has format version %u, and this hotbin "
					    "reads up to version %d",
					    version, SESSION_FORMAT_VERSION),
				  "use a newer hotbin");
	return NULL;
}

void chunk_reader_deinit(struct chunk_reader *reader)
{
	buffer_deinit(&reader->stored);
	buffer_deinit(&reader->content);
	ZSTD_freeDCtx(reader->decompressor);
}

static struct error *stop(struct chunk_reader *reader, enum chunk_state state)
{
	reader->state = state;
	return NULL;
}

struct error *chunk_reader_next(struct chunk_reader *reader)
{
	uint8_t header[CHUNK_HEADER_SIZE];

	reader->offset = reader->next;
	ssize_t got = file_read_at(reader->fd, header, sizeof(header), reader->offset);
	if (got < 0)
		return error_errno(errno, "cannot read");
	if (got < CHUNK_HEADER_SIZE)
		return stop(reader, got ? CHUNK_TORN : CHUNK_NO_MORE);

	struct cursor fields = cursor_over(header, sizeof(header));
	reader->type = cursor_u32(&fields);
	uint32_t stored_size = cursor_u32(&fields);
	reader->content_size = cursor_u32(&fields);
	uint64_t checksum = cursor_u64(&fields);
	if (!header_is_valid(header, sizeof(header)) || reader->content_size > CHUNK_MAX_BYTES ||
	    stored_size > 2 * CHUNK_MAX_BYTES)
		return stop(reader, CHUNK_DAMAGED);

	buffer_clear(&reader->stored);
	uint8_t *stored = buffer_extend(&reader->stored, stored_size);
	TRY_ALLOC(stored);
	got = file_read_at(reader->fd, stored, stored_size, reader->offset + sizeof(header));
	if (got < 0)
		return error_errno(errno, "cannot read");
	if ((size_t)got < stored_size)
		return stop(reader, CHUNK_TORN);
	if (XXH3_64bits(stored, stored_size) != checksum)
		return stop(reader, CHUNK_DAMAGED);

	reader->next = reader->offset + sizeof(header) + stored_size;
	reader->state = CHUNK_READY;
	return NULL;
}

struct error *chunk_reader_decompress(struct chunk_reader *reader)
{
	if (!reader->decompressor)
		reader->decompressor = ZSTD_createDCtx();
	TRY_ALLOC(reader->decompressor);

	buffer_clear(&reader->content);
	uint8_t *content = buffer_extend(&reader->content, reader->content_size);
	TRY_ALLOC(content);
	size_t size = ZSTD_decompressDCtx(reader->decompressor, content, reader->content_size,
					  reader->stored.bytes.items, reader->stored.bytes.count);
	return size == reader->content_size ? NULL : error_new("it does not decompress");
}
