// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/pipeline/session_stream.h"

#include "libbase/buffer.h"
#include "libbase/clock.h"

enum {
	MAX_NOTES = 32
};

struct error *session_stream_define_events(struct session_stream *stream)
{
	size_t count = stream->metadata->events.count;

	stream->event_ids.count = 0;
	TRY(vector_reserve(&stream->event_ids, count));
	stream->event_ids.count = count;
	return run_metadata_define(stream->metadata, &stream->profile, stream->event_ids.items);
}

static struct error *replace_profile(struct session_stream *stream)
{
	profile_deinit(&stream->profile);
	stream->profile_began = clock_now(CLOCK_MONOTONIC);
	TRY(profile_init(&stream->profile));
	FOR_EACH(note, &stream->totals.notes.strings)
		TRY(profile_add_note(&stream->profile, note->text));
	return session_stream_define_events(stream);
}

struct error *session_stream_init(struct session_stream *stream,
				  const struct run_metadata *metadata, int fd)
{
	*stream = (struct session_stream){ .metadata = metadata,
					   .totals.started = metadata->run.started };
	return session_stream_begin_file(stream, fd);
}

void session_stream_deinit(struct session_stream *stream)
{
	vector_deinit(&stream->event_ids);
	string_pool_deinit(&stream->totals.notes);
	string_pool_deinit(&stream->totals.parser_failures);
	profile_deinit(&stream->profile);
	session_writer_deinit(&stream->writer);
}

struct error *session_stream_add_note(struct session_stream *stream, const char *text)
{
	struct string_pool *notes = &stream->totals.notes;
	if (notes->strings.count >= MAX_NOTES && !string_pool_contains(notes, text))
		text = "there were more warnings than a session keeps";

	string_id id;
	TRY(string_pool_add(notes, text, &id));
	return profile_add_note(&stream->profile, text);
}

static struct error *collect_parser_failures(const struct profile *profile,
					     struct string_pool *failures)
{
	FOR_EACH_DEFINED(image, &profile->images) {
		if (image->cause != CAUSE_PARSER_FAILED || failures->strings.count >= MAX_NOTES)
			continue;

		AUTO_BUFFER struct buffer sentence = { 0 };
		string_id id;
		buffer_printf(&sentence, "%s has no names: %s", profile_text(profile, image->path),
			      profile_text(profile, image->problem));
		TRY(buffer_check(&sentence));
		TRY(string_pool_add(failures, buffer_text(&sentence), &id));
	}
	return NULL;
}

static struct error *write_with(struct session_stream *stream,
				struct error *(*write)(struct session_writer *, struct profile *))
{
	struct pipeline_totals *totals = &stream->totals;

	TRY(collect_parser_failures(&stream->profile, &totals->parser_failures));
	profile_sum(&stream->profile, &totals->counts);
	for (size_t stat = 0; stat < STAT_KINDS; stat++)
		totals->stats[stat] += stream->profile.stats[stat];
	TRY(write(&stream->writer, &stream->profile));
	totals->bytes = stream->earlier_bytes + stream->writer.bytes_written;
	return NULL;
}

struct error *session_stream_flush(struct session_stream *stream)
{
	return write_with(stream, session_writer_flush);
}

struct error *session_stream_end_file(struct session_stream *stream)
{
	return write_with(stream, session_writer_finish);
}

struct error *session_stream_restart(struct session_stream *stream)
{
	session_writer_restart(&stream->writer);
	return replace_profile(stream);
}

struct error *session_stream_begin_file(struct session_stream *stream, int fd)
{
	stream->earlier_bytes = stream->totals.bytes;
	stream->totals.files++;
	session_writer_deinit(&stream->writer);
	TRY(session_writer_init(&stream->writer, fd));
	return replace_profile(stream);
}
