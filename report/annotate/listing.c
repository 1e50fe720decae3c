// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/annotate/listing.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "libbase/message.h"
#include "libbase/text.h"
#include "report/data/wall_time.h"
#include "report/formats/text_parts.h"

enum {
	SAMPLES_WIDTH = 6,
	TIME_WIDTH = 8,
	SHARE_WIDTH = 9, /* with a space on each side */
	MAX_OMISSIONS_REPORTED = 12,
};

struct omission {
	string_id reason;
	struct weight weight; /* the period makes sense only if there is one event */
};

void listing_deinit(struct listing *listing)
{
	FOR_EACH(image, &listing->source_images)
		error_destroy(image->problem);
	table_deinit(&listing->source_images);
	table_deinit(&listing->omissions);
	string_pool_deinit(&listing->reasons);
	sources_deinit(&listing->sources);
	hotspots_deinit(&listing->hotspots);
}

struct error *listing_omit(struct listing *listing, struct hits hits, const char *reason, ...)
{
	if (!hits.count)
		return NULL;

	AUTO_BUFFER struct buffer text = { 0 };
	va_list args;
	va_start(args, reason);
	buffer_vprintf(&text, reason, args);
	va_end(args);
	TRY(buffer_check(&text));

	string_id id;
	TRY(string_pool_add_bytes(&listing->reasons, text.bytes.items, text.bytes.count, &id));
	struct omission *omission = table_intern(&listing->omissions, &id);
	TRY_ALLOC(omission);
	FOR_EACH(hit, &hits)
		weight_add(&omission->weight, hit->weight);
	return NULL;
}

struct error *listing_omit_for(struct listing *listing, struct hits hits, image_id image,
			       const struct error *problem)
{
	if (problem->kind == ERROR_NO_MEMORY)
		return error_no_memory();
	uint32_t kind = listing->data->profile.images.items[image].kind;
	if (kind == IMAGE_NO_STACK)
		return listing_omit(listing, hits, NO_STACK_NAME " has no code");
	if (kind == IMAGE_HIDDEN)
		return listing_omit(listing, hits, "all of their frames are dropped");
	return listing_omit(listing, hits, "%s: %s%s%s", listing_image_path(listing, image),
			    problem->message, problem->hint ? "; " : "",
			    problem->hint ? problem->hint : "");
}

static void note_if_changed(struct listing *listing, const struct code *code, image_id image)
{
	if (code->has_changed && !listing->changed_image)
		listing->changed_image = listing_image_path(listing, image);
}

struct error *listing_open_code(struct listing *listing, struct code *code, image_id image)
{
	struct error *err = code_open(code, &listing->data->profile, image);
	note_if_changed(listing, code, image);
	return err;
}

struct error *listing_open_decoder(struct listing *listing, struct decoder *decoder, image_id image)
{
	struct error *err = decoder_open(decoder, listing->data, image, listing->request->is_intel);
	note_if_changed(listing, &decoder->code, image);
	if (!err && listing->request->shows_source)
		message_error(error_context(code_read_lines(&decoder->code),
					    "%s: shown without source",
					    listing_image_path(listing, image)));
	return err;
}

struct error *listing_load_function(struct listing *listing, struct decoder *decoder,
				    const struct hotspot *hotspot, bool *is_listed)
{
	*is_listed = false;
	struct error *problem = decoder_load(decoder, hotspot);
	if (problem) {
		struct error *err =
			listing_omit_for(listing, hotspot->hits, hotspot->image, problem);
		error_destroy(problem);
		return err;
	}

	struct position_chain chain;
	TRY(decoder_locate(decoder, hotspot->hits.items->address, hotspot->hits, &chain));
	*is_listed =
		listing_matches_file(listing, chain.count ? chain.items[chain.count - 1].file : "");
	return *is_listed ? NULL : listing_omit(listing, hotspot->hits, OMITTED_BY_FILE);
}

struct error *listing_finish_function(struct listing *listing, const struct decoder *decoder)
{
	const struct hits outside[] = { decoder->before, decoder->rest };

	for (size_t i = 0; i < ARRAY_COUNT(outside); i++)
		TRY(listing_omit(listing, outside[i],
				 "%s: they lie outside the known code of their function",
				 listing_image_path(listing, decoder->image)));
	return buffer_check(&decoder->text);
}

static int compare_omissions(const void *left, const void *right)
{
	const struct omission *a = left;
	const struct omission *b = right;
	return a->weight.samples != b->weight.samples
		       ? COMPARE(b->weight.samples, a->weight.samples)
		       : COMPARE(a->reason, b->reason);
}

static void report_omission(const struct listing *listing, struct weight weight, const char *reason)
{
	uint64_t samples = weight.samples;

	if (wall_time_is_selected(listing->data)) {
		message("%s (%.2f%%) not annotated: %s", duration_text(weight.period).text,
			weight_percent(weight, listing->hotspots.event_totals.items[0].weight),
			reason);
		return;
	}
	message("%" PRIu64 " sample%s (%.2f%%) not annotated: %s", samples, samples == 1 ? "" : "s",
		100.0 * (double)samples / (double)listing->data->selected_samples, reason);
}

struct error *listing_report_omissions(struct listing *listing)
{
	AUTO_VECTOR VECTOR(struct omission) sorted = { 0 };
	FOR_EACH(omission, &listing->omissions)
		TRY(vector_push(&sorted, *omission));
	vector_sort(&sorted, compare_omissions);

	uint64_t omitted = 0;
	struct weight unreported = { 0 };
	FOR_EACH(omission, &sorted) {
		omitted += omission->weight.samples;
		if (omission - sorted.items < MAX_OMISSIONS_REPORTED)
			report_omission(listing, omission->weight,
					string_pool_text(&listing->reasons, omission->reason));
		else
			weight_add(&unreported, omission->weight);
	}
	if (unreported.samples)
		report_omission(listing, unreported,
				"other reasons; select fewer functions to see them");

	if (listing->changed_image)
		return error_hint(error_new("%s was refused: it has changed since it was recorded",
					    listing->changed_image),
				  "put the recorded build back, or record again");
	if (omitted < listing->data->selected_samples)
		return NULL;
	struct error *err = error_new("no sample could be annotated");
	return listing->request->shows_assembly || !hotspots_have_code(&listing->hotspots)
		       ? err
		       : error_hint(err, "--assembly needs neither debug data nor source files");
}

const char *listing_image_path(const struct listing *listing, image_id image)
{
	return names_path(&listing->data->names, listing->data->profile.images.items[image].path);
}

static bool any_matches(const struct string_pool *patterns, const char *path)
{
	FOR_EACH(pattern, &patterns->strings) {
		if (fnmatch(pattern->text, path, 0) == 0 ||
		    fnmatch(pattern->text, text_base_name(path), 0) == 0)
			return true;
	}
	return false;
}

bool listing_matches_file(const struct listing *listing, const char *path)
{
	const struct listing_request *request = listing->request;
	return (!request->included_files.strings.count ||
		any_matches(&request->included_files, path)) &&
	       !any_matches(&request->excluded_files, path);
}

static void put_patterns(struct buffer *out, const char *heading,
			 const struct string_pool *patterns)
{
	FOR_EACH(pattern, &patterns->strings) {
		buffer_put_text(out, pattern == patterns->strings.items ? heading : ",");
		text_escape(out, pattern->text);
	}
	if (patterns->strings.count)
		buffer_put_u8(out, '\n');
}

static void put_interpretation(struct buffer *out, const struct listing *listing)
{
	const struct listing_request *request = listing->request;

	buffer_put_text(out, request->shows_assembly && hotspots_have_code(&listing->hotspots)
				     ? "Output annotated assembly listing with samples\n"
				     : "Output annotated source file with samples\n");
	put_patterns(out, "Output files matching: ", &request->included_files);
	put_patterns(out, "Output no files matching: ", &request->excluded_files);
	if (request->threshold > 0)
		buffer_printf(out, "Output %s with at least %g%% of the samples\n",
			      request->shows_assembly ? "functions" : "files", request->threshold);
	else if (!request->shows_assembly && !request->included_files.strings.count &&
		 !request->excluded_files.strings.count)
		buffer_put_text(out, "Output all files\n");
}

void listing_put_header(struct buffer *out, const struct listing *listing)
{
	AUTO_BUFFER struct buffer body = { 0 };
	put_interpretation(&body, listing);
	buffer_put_u8(&body, '\n');
	put_preamble(&body, listing->data);
	if (wall_time_is_recorded(listing->data))
		buffer_put_text(&body, WAIT_NOTE "\n");
	out->failed |= body.failed;

	buffer_put_text(out, "/* \n * Command line: ");
	text_escape(out, listing->request->title);
	buffer_put_text(out, " " LISTING_SIGNATURE);
	FOR_EACH(byte, &body.bytes) {
		if (byte == body.bytes.items || byte[-1] == '\n')
			buffer_put_text(out, " * ");
		buffer_put_u8(out, *byte);
	}
	buffer_put_text(out, " */\n");
}

void listing_start_output(struct listing *listing, struct output *output)
{
	if (!listing->has_header)
		listing_put_header(&output->pending, listing);
	listing->has_header = true;
}

void listing_put_counts(struct buffer *out, const struct listing *listing, struct hits hits)
{
	FOR_EACH(total, &listing->hotspots.event_totals) {
		bool is_time = event_is_wall(&listing->data->profile, total->key.event);
		size_t width = is_time ? TIME_WIDTH : SAMPLES_WIDTH;
		if (!hits.count) {
			put_repeated(out, ' ', width + SHARE_WIDTH);
			continue;
		}
		struct weight weight = hits_weight(hits, total->key.event);
		put_amount(out, weight, is_time, width);
		buffer_put_u8(out, ' ');
		put_percent(out, weight, total->weight);
		buffer_put_u8(out, ' ');
	}
}

void listing_put_margin(struct buffer *out, const struct listing *listing, struct hits hits)
{
	listing_put_counts(out, listing, hits);
	buffer_put_u8(out, ':');
}

void listing_put_total(struct buffer *out, const struct listing *listing, struct hits hits)
{
	const struct function *function =
		names_function(&listing->data->names, hits.items->function);
	buffer_put_text(out, " /* ");
	text_escape(out, function->label);
	buffer_put_text(out,
			function->key.kind == FUNCTION_INLINED ? " inlined here: " : " total: ");
	listing_put_counts(out, listing, hits);
	buffer_put_text(out, "*/");
}
