// SPDX-License-Identifier: GPL-3.0-or-later
#include "libsession/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

#include "libbase/file.h"
#include "libsession/decoder.h"
#include "libsession/directory.h"

struct session_reader {
	int fd;
	bool has_header; /* it has been checked, and `chunks` is in use */
	struct chunk_reader chunks;
	struct chunk_decoder decoder;

	/*
	 * Adjustments that the last update made at the end of the file. The next update undoes them
	 * before it reads on.
	 */
	bool counted_cut_short;
	VECTOR(struct profile_count) dropped_counts; /* those with a period but no samples */
};

struct error *session_reader_create(int fd, struct profile *profile,
				    struct session_read_options options,
				    struct session_reader **reader)
{
	*reader = malloc(sizeof(**reader));
	TRY_ALLOC(*reader);
	**reader = (struct session_reader){
		.fd = fd,
		.decoder = { .profile = profile, .options = options },
	};
	return NULL;
}

void session_reader_destroy(struct session_reader *reader)
{
	if (!reader)
		return;
	chunk_reader_deinit(&reader->chunks);
	chunk_decoder_deinit(&reader->decoder);
	vector_deinit(&reader->dropped_counts);
	free(reader);
}

static struct error *read_header(struct session_reader *reader)
{
	TRY(chunk_reader_init(&reader->chunks, reader->fd));
	reader->has_header = true;
	return NULL;
}

/*
 * Removes counts that have dropped to zero. They arise when the collector resymbolizes samples,
 * which subtracts them from one key and adds them to another.
 */
static struct error *drop_empty_counts(struct session_reader *reader)
{
	struct profile *profile = reader->decoder.profile;

	for (uint32_t index = profile->counts.count; index--;) {
		struct profile_count count = profile->counts.items[index];
		if (count.weight.samples > INT64_MAX)
			return error_new("the session takes back samples that it never counted");
		if (count.weight.samples)
			continue;
		if (count.weight.period)
			TRY(vector_push(&reader->dropped_counts, count));
		table_remove(&profile->counts, &count.site);
	}
	return NULL;
}

static struct error *account_for_end(struct session_reader *reader)
{
	reader->counted_cut_short = reader->decoder.in_run || reader->chunks.state != CHUNK_NO_MORE;
	reader->decoder.profile->stats[STAT_CUT_SHORT] += reader->counted_cut_short;
	return drop_empty_counts(reader);
}

static struct error *undo_end(struct session_reader *reader)
{
	reader->decoder.profile->stats[STAT_CUT_SHORT] -= reader->counted_cut_short;
	FOR_EACH(count, &reader->dropped_counts)
		TRY(profile_add_count(reader->decoder.profile, &count->site, count->weight));
	reader->dropped_counts.count = 0;
	return NULL;
}

/* Stops before a torn or damaged chunk, so that the next call tries that chunk again. */
static struct error *read_chunks(struct session_reader *reader)
{
	struct chunk_reader *chunks = &reader->chunks;

	for (;;) {
		TRY(chunk_reader_next(chunks));
		if (chunks->state != CHUNK_READY)
			return NULL;
		TRY(error_context(chunk_decoder_read(&reader->decoder, chunks),
				  "cannot use the chunk at byte %" PRIu64, chunks->offset));
	}
}

static uint64_t file_size(int fd)
{
	struct stat status;
	return fstat(fd, &status) == 0 ? (uint64_t)status.st_size : 0;
}

struct error *session_reader_update(struct session_reader *reader, struct session_status *status)
{
	/* Test the lock first: if the writer has gone, all that it wrote is there to be read. */
	*status = (struct session_status){ .is_live = session_is_live(reader->fd),
					   .file_bytes = file_size(reader->fd) };
	if (!reader->has_header) {
		if (status->file_bytes < SESSION_HEADER_SIZE)
			return NULL;
		TRY(read_header(reader));
	}

	TRY(undo_end(reader));
	TRY(read_chunks(reader));
	status->is_damaged = reader->chunks.state == CHUNK_DAMAGED;
	status->whole_bytes = reader->chunks.offset;
	status->file_bytes = MAX(status->file_bytes, status->whole_bytes);
	return account_for_end(reader);
}

static void destroy_reader(struct session_reader **reader)
{
	session_reader_destroy(*reader);
}

struct error *session_read(int fd, struct profile *profile, struct session_reading *reading)
{
	CLEANUP(destroy_reader) struct session_reader *reader = NULL;
	TRY(session_reader_create(fd, profile, reading->options, &reader));
	TRY(read_header(reader));
	TRY(session_reader_update(reader, &reading->status));

	if (reading->status.whole_bytes > SESSION_HEADER_SIZE)
		return NULL;
	return error_hint(error_new("the session is %s before its first record",
				    reading->status.is_damaged ? "damaged" : "cut off"),
			  "record it again");
}

struct error *session_load(const char *directory, const char *name, struct profile *profile,
			   struct session_reading *reading)
{
	AUTO_BUFFER struct buffer path = { 0 };
	AUTO_CLOSE int fd = -1;
	TRY(session_open(directory, name, &path, &fd));

	struct stat status;
	if (reading->loaded && fstat(fd, &status) == 0) {
		const struct session_file file = { status.st_dev, status.st_ino };
		reading->is_repeat = table_find(reading->loaded, &file);
		if (reading->is_repeat)
			return NULL;
		TRY_ALLOC(table_intern(reading->loaded, &file));
	}
	return error_context(session_read(fd, profile, reading), "%s", buffer_text(&path));
}
