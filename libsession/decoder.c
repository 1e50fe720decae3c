// SPDX-License-Identifier: GPL-3.0-or-later
#include "libsession/decoder.h"

#include "libbase/clock.h"
#include "libbase/cursor.h"

enum {
	/*
	 * Counts are appended without deduplication up to this number, which is faster. Beyond it,
	 * duplicate keys would take too much memory.
	 */
	MAX_UNHASHED_COUNTS = 1 << 18,
	/* Rows are decoded a column at a time, in batches that fit the cache. */
	BATCH_ROWS = 128,
};

struct block {
	enum block_kind kind;
	uint64_t rows;
	size_t column_count; /* those that both the file and this version know */
	struct cursor columns[MAX_COLUMNS];
	uint64_t previous[MAX_COLUMNS];
};

struct batch {
	size_t count;
	uint64_t values[BATCH_ROWS]; /* of the column that is being read */
	union schema_row rows[BATCH_ROWS];
};

void chunk_decoder_deinit(struct chunk_decoder *decoder)
{
	image_index_deinit(&decoder->images);
	for (size_t kind = 0; kind < BLOCK_KINDS; kind++)
		vector_deinit(&decoder->ids[kind]);
}

static void restart_ids(struct chunk_decoder *decoder)
{
	decoder->is_first = decoder->profile->frames.count == 1;
	for (size_t kind = 0; kind < BLOCK_KINDS; kind++)
		decoder->ids[kind].count = 0;
	memset(decoder->highest, 0, sizeof(decoder->highest));
}

static struct error *read_strings(struct chunk_decoder *decoder, struct block *block)
{
	struct cursor *lengths = &block->columns[0];
	struct cursor *texts = &block->columns[1];

	for (uint64_t row = 0; row < block->rows; row++) {
		struct cursor text = cursor_slice(texts, cursor_uleb(lengths));
		if (lengths->failed || text.failed)
			return error_new("a string overruns its block");

		string_id id;
		TRY(string_pool_add_bytes(&decoder->profile->strings, text.at, text.left, &id));
		TRY(vector_push(&decoder->ids[BLOCK_STRINGS], id));
	}
	return NULL;
}

/* Undoes a column's coding. The fields of the columns before it are already in place. */
static void decode_values(struct chunk_decoder *decoder, struct block *block, size_t index,
			  struct batch *batch)
{
	const struct profile_symbol *symbols = decoder->profile->symbols.items;
	uint64_t first_id = decoder->ids[block->kind].count + 1;
	uint64_t previous = block->previous[index];
	uint64_t highest = decoder->highest[block->kind][index];
	struct cursor in = block->columns[index];
	uint64_t *values = batch->values;
	size_t count = batch->count;

	switch (schema_of(block->kind)->columns[index].coding) {
	case CODING_PLAIN:
		for (size_t i = 0; i < count; i++)
			values[i] = cursor_uleb(&in);
		break;
	case CODING_DELTA:
		for (size_t i = 0; i < count; i++)
			values[i] = previous += (uint64_t)cursor_sleb(&in);
		break;
	case CODING_FRESH:
		for (size_t i = 0; i < count; i++) {
			uint64_t code = cursor_uleb(&in);
			values[i] = code ? code - 1 : highest + 1;
			highest = MAX(highest, values[i]);
		}
		break;
	case CODING_BACK:
		for (size_t i = 0; i < count; i++) {
			uint64_t distance = cursor_uleb(&in);
			values[i] = distance ? first_id + i - distance : 0;
		}
		break;
	case CODING_IN_SYMBOL:
		for (size_t i = 0; i < count; i++)
			values[i] =
				symbols[batch->rows[i].frame.symbol].start.value + cursor_uleb(&in);
		break;
	}
	block->columns[index] = in;
	block->previous[index] = previous;
	decoder->highest[block->kind][index] = highest;
}

/* Turns the file's ids in one column of `count` rows into the profile's. */
static struct error *translate_ids(const struct chunk_decoder *decoder, struct column column,
				   union schema_row *rows, size_t count)
{
	const uint32_t *ids = decoder->ids[column.refers_to].items;
	size_t defined = decoder->ids[column.refers_to].count;

	for (size_t i = 0; i < count; i++) {
		uint64_t id = column_get(&column, &rows[i]);
		if (id > defined)
			return error_new("an id is used before it is defined");
		id = id ? ids[id - 1] : 0;
		if (!id && column.required)
			return error_new("a required id is missing");
		column_set(&column, &rows[i], id);
	}
	return NULL;
}

static struct error *read_column(struct chunk_decoder *decoder, struct block *block, size_t index,
				 struct batch *batch)
{
	const struct column column = schema_of(block->kind)->columns[index];
	size_t count = batch->count;

	decode_values(decoder, block, index, batch);
	if (block->columns[index].failed)
		return error_new("a column is shorter than its block");
	uint64_t bits = 0;
	for (size_t i = 0; i < count; i++) {
		bits |= batch->values[i];
		column_set(&column, &batch->rows[i], batch->values[i]);
	}
	if (column.size == sizeof(uint32_t) && bits > UINT32_MAX)
		return error_new("a number is too large for its column");
	bool refers_elsewhere = column.refers_to && column.refers_to != block->kind;
	return refers_elsewhere ? translate_ids(decoder, column, batch->rows, count) : NULL;
}

/*
 * Adds a definition to the profile. Most sessions hold one run, which defines nothing twice, so the
 * first run's frames and nodes are appended without hashing.
 */
static struct error *define(struct chunk_decoder *decoder, enum block_kind kind,
			    const union schema_row *row)
{
	struct table *table = schema_table(decoder->profile, kind);
	uint32_t id = table->count;

	if (kind == BLOCK_IMAGES)
		TRY(image_index_define(&decoder->images, decoder->profile, row->image, &id));
	else if (decoder->is_first && (kind == BLOCK_FRAMES || kind == BLOCK_NODES))
		TRY_ALLOC(table_append_raw(table, schema_of(kind)->shape, row));
	else
		TRY(schema_define(decoder->profile, kind, row, &id));
	return vector_push(&decoder->ids[kind], id);
}

static struct error *merge_duplicate_counts(struct profile *profile)
{
	AUTO_TABLE __typeof__(profile->counts) repeats = profile->counts;

	profile->counts.raw = (struct table){ 0 };
	FOR_EACH(count, &repeats)
		TRY(profile_add_count(profile, &count->site, count->weight));
	return NULL;
}

static struct error *check_key(const struct sample_key *key)
{
	return key->state < RUN_STATES ? NULL : error_new("a sample has an unknown state");
}

static struct error *store_sample(struct profile *profile, const struct profile_sample *sample)
{
	TRY(check_key(&sample->site));
	/* Repeated samples lie at least a microsecond apart, and all after time 0. */
	if (sample->repeats &&
	    (sample->period / MICROSECOND <= sample->repeats || sample->period > sample->time))
		return error_new("the repeats of a sample do not fit its period and time");
	return vector_push(&profile->trace, *sample);
}

static struct error *store_count(const struct chunk_decoder *decoder, struct profile_count *count)
{
	struct profile *profile = decoder->profile;

	TRY(check_key(&count->site));
	if (!decoder->options.wants_times || !count->site.link)
		count->site.link = count->site.second = 0;
	if (!table_is_hashed(&profile->counts)) {
		bool is_correction = (int64_t)count->weight.samples <= 0;
		if (decoder->options.allows_repeats && !is_correction &&
		    profile->counts.count < MAX_UNHASHED_COUNTS) {
			TRY_ALLOC(table_append(&profile->counts, count));
			return NULL;
		}
		TRY(merge_duplicate_counts(profile));
	}
	return profile_add_count(profile, &count->site, count->weight);
}

static struct error *store_row(struct chunk_decoder *decoder, enum block_kind kind,
			       union schema_row *row)
{
	struct profile *profile = decoder->profile;

	switch (kind) {
	case BLOCK_COUNTS:
		return store_count(decoder, &row->count);
	case BLOCK_TRACE:
		return store_sample(profile, &row->sample);
	case BLOCK_STATS:
		if (row->stat.key.stat >= STAT_KINDS)
			return NULL;
		return profile_add_stat(profile, row->stat.key.event, row->stat.key.stat,
					row->stat.amount);
	case BLOCK_TASKS:
		row->task.session = decoder->options.session;
		return define(decoder, kind, row);
	default:
		return define(decoder, kind, row);
	}
}

/*
 * A row may refer to an earlier row of the same batch, whose profile id is known only once it is
 * stored. Such references are therefore translated one row at a time.
 */
static struct error *store_batch(struct chunk_decoder *decoder, const struct block *block,
				 struct batch *batch)
{
	const struct column *columns = schema_of(block->kind)->columns;
	const struct column *link = NULL;
	for (size_t index = 0; index < block->column_count; index++) {
		if (columns[index].refers_to == block->kind)
			link = &columns[index];
	}

	for (size_t i = 0; i < batch->count; i++) {
		if (link)
			TRY(translate_ids(decoder, *link, &batch->rows[i], 1));
		TRY(store_row(decoder, block->kind, &batch->rows[i]));
	}
	return NULL;
}

static struct error *read_rows(struct chunk_decoder *decoder, struct block *block)
{
	const struct schema *schema = schema_of(block->kind);
	size_t known = schema_column_count(schema);

	for (size_t index = block->column_count; index < known; index++) {
		if (schema->columns[index].required)
			return error_new("a required column is missing");
	}
	block->column_count = MIN(block->column_count, known);

	struct batch batch = { 0 };
	for (uint64_t left = block->rows; left; left -= batch.count) {
		batch.count = (size_t)MIN(left, BATCH_ROWS);
		for (size_t index = 0; index < block->column_count; index++)
			TRY(read_column(decoder, block, index, &batch));
		TRY(store_batch(decoder, block, &batch));
	}
	return NULL;
}

static struct error *read_block(struct chunk_decoder *decoder, struct cursor *in)
{
	uint64_t kind = cursor_uleb(in);
	struct block block = { .rows = cursor_uleb(in) };

	for (uint64_t columns = cursor_uleb(in); columns && !in->failed; columns--) {
		struct cursor column = cursor_slice(in, cursor_uleb(in));
		if (block.column_count < MAX_COLUMNS)
			block.columns[block.column_count++] = column;
	}
	if (in->failed)
		return error_new("a block overruns its chunk");
	if (kind == BLOCK_NONE || kind >= BLOCK_KINDS ||
	    (kind == BLOCK_TRACE && !decoder->options.wants_times))
		return NULL;
	if (block.rows > block.columns[0].left)
		return error_new("a block has more rows than bytes");

	block.kind = (enum block_kind)kind;
	return kind == BLOCK_STRINGS ? read_strings(decoder, &block) : read_rows(decoder, &block);
}

struct error *chunk_decoder_read(struct chunk_decoder *decoder, struct chunk_reader *chunks)
{
	if (chunks->type < CHUNK_BEGIN || chunks->type > CHUNK_END)
		return NULL;

	if (chunks->type == CHUNK_BEGIN)
		decoder->profile->stats[STAT_CUT_SHORT] += decoder->in_run;
	else if (!decoder->in_run)
		return error_new("it belongs to no run");
	if (chunks->type == CHUNK_BEGIN || chunks->type == CHUNK_RESTART)
		restart_ids(decoder);
	decoder->in_run = chunks->type != CHUNK_END;

	TRY(chunk_reader_decompress(chunks));
	struct cursor in = cursor_over(chunks->content.bytes.items, chunks->content.bytes.count);
	while (in.left)
		TRY(read_block(decoder, &in));
	return NULL;
}
