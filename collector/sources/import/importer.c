// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/import/importer.h"

#include "libbase/message.h"

struct error *importer_open(struct source *source, const struct source_request *request)
{
	struct importer *importer = (struct importer *)source;

	importer->input = request->file->input;
	importer->binaries = request->file->binaries;
	importer->binaries->recorded_at = importer->input->modified;
	importer->session_fd = request->session_fd;
	return NULL;
}

void importer_close(struct source *source)
{
	struct importer *importer = (struct importer *)source;

	pipeline_destroy(source->pipeline);
	vector_deinit(&importer->metadata.events);
	string_pool_deinit(&importer->texts);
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
		.finder = binaries_finder(importer->binaries),
		.cpu = importer->cpu,
		.has_other_clock = importer->has_other_clock,
	};

	importer->binaries->kernel = &importer->kernel;
	importer->metadata.run.flags |= RUN_TRACE | RUN_IMPORTED;
	importer->metadata.run.started = importer->binaries->recorded_at;
	return pipeline_create(options, importer->session_fd, &importer->source.pipeline);
}

struct error *importer_note(struct importer *importer, const char *format, ...)
{
	AUTO_BUFFER struct buffer text = { 0 };
	va_list args;

	va_start(args, format);
	buffer_vprintf(&text, format, args);
	va_end(args);
	TRY(buffer_check(&text));
	return pipeline_add_note(importer->source.pipeline, buffer_text(&text));
}

struct error *importer_keep_partial(struct importer *importer, struct error *err)
{
	if (!importer->source.pipeline || err->kind == ERROR_NO_MEMORY || err->errnum)
		return err;

	pipeline_add_stat(importer->source.pipeline, STAT_CUT_SHORT, 1);
	struct error *failure =
		importer_note(importer, "%s; what came before was imported", err->message);
	error_destroy(err);
	return failure;
}

static struct error *explain_no_samples(const struct importer *importer)
{
	struct error *err = error_new("it holds no samples, so no session was written");
	const struct pipeline *pipeline = importer->source.pipeline;
	const struct string_pool *notes =
		pipeline ? &pipeline_get_totals(pipeline)->notes : &(struct string_pool){ 0 };

	FOR_EACH(note, &notes->strings)
		message("%s", note->text);

	/* After damage or skipped lines, the recording itself may well have had samples. */
	if (notes->strings.count || !importer->metadata.events.count)
		return err;
	return error_hint(err, "record for longer, or at a higher frequency");
}

struct error *importer_finish(struct source *source)
{
	const struct importer *importer = (const struct importer *)source;

	if (source->pipeline)
		TRY(pipeline_finish(source->pipeline));
	if (!source->pipeline || !pipeline_get_totals(source->pipeline)->counts.samples)
		return explain_no_samples(importer);

	FOR_EACH(binary, &importer->binaries->user_binaries) {
		if (!binary->is_used)
			message("--binary %s was not used: no mapping has its base name or build "
				"id, and no sample lies at its own addresses",
				binary->as_given);
	}
	return NULL;
}
