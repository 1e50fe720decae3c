// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/import/importer.h"

#include "libbase/message.h"

enum {
	SAMPLES_FOR_A_FLUSH = 1 << 16
};

void importer_deinit(struct importer *importer)
{
	pipeline_deinit(&importer->pipeline);
	vector_deinit(&importer->metadata.events);
	string_pool_deinit(&importer->texts);
	binaries_deinit(&importer->binaries);
	recorded_kernel_deinit(&importer->kernel);
}

struct error *importer_keep(struct importer *importer, const char **text)
{
	string_id id;
	TRY(string_pool_add(&importer->texts, *text, &id));
	*text = string_pool_text(&importer->texts, id);
	return NULL;
}

struct error *importer_start(struct importer *importer)
{
	const struct pipeline_options options = {
		.metadata = &importer->metadata,
		.recorded_kernel = &importer->kernel,
		.finder = binaries_finder(&importer->binaries),
		.cpu = importer->cpu,
	};

	importer->binaries.kernel = &importer->kernel;
	importer->metadata.run.flags |= RUN_TRACE | RUN_IMPORTED;
	importer->metadata.run.started = importer->binaries.recorded_at;
	importer->is_started = true;
	return pipeline_init(&importer->pipeline, options, importer->fd);
}

struct error *importer_advance(struct importer *importer, uint64_t flush_time)
{
	struct pipeline *pipeline = &importer->pipeline;

	TRY(pipeline_advance(pipeline, flush_time));
	return pipeline->profile.trace.count < SAMPLES_FOR_A_FLUSH ? NULL
								   : pipeline_flush(pipeline);
}

struct error *importer_note(struct importer *importer, const char *format, ...)
{
	AUTO_BUFFER struct buffer text = { 0 };
	va_list args;

	va_start(args, format);
	buffer_vprintf(&text, format, args);
	va_end(args);
	TRY(buffer_check(&text));
	return pipeline_add_note(&importer->pipeline, buffer_text(&text));
}

struct error *importer_break_off(struct importer *importer, struct error *err)
{
	if (!importer->is_started || err->kind == ERROR_NO_MEMORY || err->errnum)
		return err;

	importer->pipeline.profile.stats[STAT_CUT_SHORT]++;
	struct error *failure =
		importer_note(importer, "%s; what came before was imported", err->message);
	error_destroy(err);
	return failure;
}

struct error *importer_finish(struct importer *importer)
{
	if (importer->is_started)
		TRY(pipeline_finish(&importer->pipeline));
	if (!importer->pipeline.totals.samples) {
		FOR_EACH(note, &importer->pipeline.notes.strings)
			message("%s", note->text);

		/* After damage or skipped lines, the recording itself may well have had samples. */
		struct error *err = error_new("it holds no samples, so no session was written");
		if (importer->pipeline.notes.strings.count || !importer->metadata.events.count)
			return err;
		return error_hint(err, "record for longer, or at a higher frequency");
	}

	FOR_EACH(binary, &importer->binaries.vouched) {
		if (!binary->is_used)
			message("--binary %s was not used: no mapping has its base name or build "
				"id, and no sample lies at its own addresses",
				binary->as_given);
	}
	return NULL;
}
