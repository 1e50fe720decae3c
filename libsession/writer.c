// SPDX-License-Identifier: GPL-3.0-or-later
#include "libsession/writer.h"

#include <errno.h>
#include <unistd.h>

#include "libbase/file.h"

/* A large flush is cut into blocks and chunks of about these sizes, to bound a reader's memory. */
#define BLOCK_MAX_ROWS ((size_t)1 << 17)
#define CHUNK_TARGET_BYTES (4 * MIB)

/* A column of at least this many bytes compresses better with its own entropy tables. */
#define MIN_BYTES_FOR_BREAK 512

enum {
	COMPRESSION_LEVEL = 1
};

struct rows {
	enum block_kind kind;
	const char *first;
	size_t count;
	size_t first_id;
};

struct error *session_writer_init(struct session_writer *writer, int fd)
{
	*writer = (struct session_writer){
		.fd = fd,
		.needs_file_header = lseek(fd, 0, SEEK_CUR) <= 0,
		.next_type = CHUNK_BEGIN,
		.compressor = ZSTD_createCCtx(),
	};
	TRY_ALLOC(writer->compressor);
	ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
	return NULL;
}

void session_writer_deinit(struct session_writer *writer)
{
	ZSTD_freeCCtx(TAKE(writer->compressor));
	buffer_deinit(&writer->payload.content);
	vector_deinit(&writer->payload.breaks);
	buffer_deinit(&writer->column);
}

void session_writer_restart(struct session_writer *writer)
{
	memset(writer->written, 0, sizeof(writer->written));
	memset(writer->highest, 0, sizeof(writer->highest));
	if (writer->next_type != CHUNK_BEGIN)
		writer->next_type = CHUNK_RESTART;
}

static struct error *write_chunk(struct session_writer *writer)
{
	AUTO_BUFFER struct buffer out = { 0 };
	if (writer->needs_file_header)
		chunk_put_file_header(&out);
	TRY(chunk_put(&out, writer->compressor, writer->next_type, &writer->payload));
	if (!file_write_all(writer->fd, out.bytes.items, out.bytes.count))
		return error_errno(errno, "cannot write the session");

	writer->bytes_written += out.bytes.count;
	writer->needs_file_header = false;
	writer->next_type = CHUNK_MORE;
	buffer_clear(&writer->payload.content);
	writer->payload.breaks.count = 0;
	return NULL;
}

static struct error *begin_block(struct session_writer *writer, enum block_kind kind, size_t rows,
				 size_t columns)
{
	struct buffer *content = &writer->payload.content;
	if (content->bytes.count >= CHUNK_TARGET_BYTES)
		TRY(write_chunk(writer));
	buffer_put_uleb(content, kind);
	buffer_put_uleb(content, rows);
	buffer_put_uleb(content, columns);
	return NULL;
}

/* Moves writer->column into the payload. */
static struct error *end_column(struct session_writer *writer)
{
	struct chunk_payload *payload = &writer->payload;
	size_t size = writer->column.bytes.count;

	TRY(buffer_check(&writer->column));
	buffer_put_uleb(&payload->content, size);
	buffer_put(&payload->content, writer->column.bytes.items, size);
	buffer_clear(&writer->column);
	if (size < MIN_BYTES_FOR_BREAK)
		return NULL;
	return vector_push(&payload->breaks, payload->content.bytes.count);
}

static void encode_column(struct session_writer *writer, const struct profile *profile,
			  struct rows rows, size_t index)
{
	const struct schema *schema = schema_of(rows.kind);
	const struct column *column = &schema->columns[index];
	uint64_t *highest = &writer->highest[rows.kind][index];
	struct buffer *out = &writer->column;
	uint64_t previous = 0;

	for (size_t i = 0; i < rows.count; i++) {
		const void *row = rows.first + i * schema->shape.item_size;
		uint64_t value = column_get(column, row);

		switch (column->coding) {
		case CODING_PLAIN:
			buffer_put_uleb(out, value);
			break;
		case CODING_DELTA:
			buffer_put_sleb(out, (int64_t)(value - previous));
			previous = value;
			break;
		case CODING_FRESH:
			buffer_put_uleb(out, value == *highest + 1 ? 0 : value + 1);
			*highest = MAX(*highest, value);
			break;
		case CODING_BACK:
			buffer_put_uleb(out, value ? rows.first_id + i - value : 0);
			break;
		case CODING_IN_SYMBOL: {
			const struct profile_frame *frame = row;
			buffer_put_uleb(out,
					value - profile->symbols.items[frame->symbol].start.value);
			break;
		}
		}
	}
}

static struct error *put_rows(struct session_writer *writer, const struct profile *profile,
			      enum block_kind kind, const void *items, size_t from, size_t to)
{
	const struct schema *schema = schema_of(kind);
	size_t columns = schema_column_count(schema);

	while (from < to) {
		struct rows rows = {
			.kind = kind,
			.first = (const char *)items + from * schema->shape.item_size,
			.count = MIN(to - from, BLOCK_MAX_ROWS),
			.first_id = from,
		};
		TRY(begin_block(writer, kind, rows.count, columns));
		for (size_t index = 0; index < columns; index++) {
			encode_column(writer, profile, rows, index);
			TRY(end_column(writer));
		}
		from += rows.count;
	}
	return NULL;
}

static struct error *put_strings(struct session_writer *writer, const struct string_pool *pool)
{
	uint32_t *written = &writer->written[BLOCK_STRINGS];

	while (*written < pool->strings.count) {
		const struct pooled_string *first = &pool->strings.items[*written];
		uint32_t count = 0;
		for (size_t bytes = 0;
		     *written + count < pool->strings.count && bytes < CHUNK_TARGET_BYTES;)
			bytes += first[count++].length;

		TRY(begin_block(writer, BLOCK_STRINGS, count, 2));
		for (uint32_t i = 0; i < count; i++)
			buffer_put_uleb(&writer->column, first[i].length);
		TRY(end_column(writer));
		for (uint32_t i = 0; i < count; i++)
			buffer_put(&writer->column, first[i].text, first[i].length);
		TRY(end_column(writer));
		*written += count;
	}
	return NULL;
}

static struct error *put_stats(struct session_writer *writer, const struct profile *profile)
{
	struct event_stat rows[STAT_KINDS];
	size_t count = 0;

	for (uint32_t stat = 0; stat < STAT_KINDS; stat++) {
		uint64_t amount = profile_event_stat(profile, 0, stat);
		if (amount)
			rows[count++] = (struct event_stat){ .key.stat = stat, .amount = amount };
	}
	TRY(put_rows(writer, profile, BLOCK_STATS, rows, 0, count));
	return put_rows(writer, profile, BLOCK_STATS, profile->event_stats.items, 0,
			profile->event_stats.count);
}

struct error *session_writer_flush(struct session_writer *writer, struct profile *profile)
{
	TRY(put_strings(writer, &profile->strings));
	FOR_EACH_DEFINITION_KIND(kind) {
		const struct table *table = schema_table(profile, kind);
		TRY(put_rows(writer, profile, kind, table->items, writer->written[kind] + 1,
			     table->count));
		writer->written[kind] = table->count - 1;
	}
	TRY(put_rows(writer, profile, BLOCK_COUNTS, profile->counts.items, 0,
		     profile->counts.count));
	TRY(put_rows(writer, profile, BLOCK_TRACE, profile->trace.items, 0, profile->trace.count));
	TRY(put_stats(writer, profile));
	if (writer->payload.content.bytes.count || writer->next_type != CHUNK_MORE)
		TRY(write_chunk(writer));

	table_clear(&profile->counts);
	profile->trace.count = 0;
	memset(profile->stats, 0, sizeof(profile->stats));
	table_clear(&profile->event_stats);
	return buffer_check(&writer->payload.content);
}

struct error *session_writer_finish(struct session_writer *writer, struct profile *profile)
{
	TRY(session_writer_flush(writer, profile));
	writer->next_type = CHUNK_END;
	return write_chunk(writer);
}
