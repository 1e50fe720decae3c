// SPDX-License-Identifier: GPL-3.0-or-later
/* Whole source files, with each line's samples in the margin. */
#include "libbase/text.h"
#include "report/annotate/listing.h"
#include "report/annotate/output_tree.h"

struct annotated_file {
	file_id file;
	struct hits hits;
	struct hits summaries;
	double percent;
};

struct layout {
	struct listing *listing;
	struct hit_list hits;	   /* each hit, at its own source line */
	struct hit_list summaries; /* again at its function's line, and at each inlined call */
	VECTOR(struct annotated_file) files;
};

static void layout_deinit(struct layout *layout)
{
	vector_deinit(&layout->hits.all);
	vector_deinit(&layout->summaries.all);
	vector_deinit(&layout->files);
}

static struct error *set_hit_position(struct layout *layout, struct hit *hit,
				      const struct position *position)
{
	hit->line = position->line;
	return sources_find(&layout->listing->sources, position->file, &hit->file);
}

/*
 * Attributes a hit to each inlined call site above it too. Otherwise a line that calls a costly
 * inlined function would appear to cost nothing.
 */
static struct error *summarize_calls(struct layout *layout, struct hit hit,
				     struct function_chain functions, struct position_chain chain)
{
	size_t first = layout->summaries.all.count;
	for (size_t depth = 1; depth < MIN(functions.count, chain.count); depth++) {
		hit.function = functions.items[depth];
		TRY(set_hit_position(layout, &hit, &chain.items[chain.count - depth]));

		/* A recursion can be inlined into itself, and still counts once. */
		bool is_new = true;
		for (size_t i = first; i < layout->summaries.all.count; i++) {
			const struct hit *earlier = &layout->summaries.all.items[i];
			is_new &= earlier->function != hit.function ||
				  hit_by_line(earlier, &hit) != 0;
		}
		if (is_new)
			TRY(vector_push(&layout->summaries.all, hit));
	}
	return NULL;
}

/*
 * Attributes a hit to its source line. Also moves `heading` up to the line where the hit's function
 * is declared, or to the hit's own line if that is unknown.
 */
static struct error *attribute_hit(struct layout *layout, image_id image, struct hit hit,
				   struct position *heading)
{
	struct listing *listing = layout->listing;
	struct position_chain chain;
	TRY(listing_charge_hit(listing, image, &hit, &chain));
	if (!chain.count)
		return NULL;

	struct function_chain functions;
	TRY(names_expand(&listing->data->names, hit.key.frame, &functions));
	TRY(vector_push(&layout->hits.all, hit));
	TRY(summarize_calls(layout, hit, functions, chain));

	struct position outer = chain.items[chain.count - 1];
	if (outer.function_line)
		outer.line = outer.function_line;
	if (outer.line && (!heading->line || outer.line < heading->line))
		*heading = outer;
	return NULL;
}

static struct error *attribute_hotspot(struct layout *layout, const struct hotspot *hotspot)
{
	struct position heading = { 0 };
	FOR_EACH(hit, &hotspot->hits)
		TRY(attribute_hit(layout, hotspot->image, *hit, &heading));
	if (!heading.line)
		return NULL;
	FOR_EACH(hit, &hotspot->hits) {
		struct hit summary = *hit;
		TRY(set_hit_position(layout, &summary, &heading));
		TRY(vector_push(&layout->summaries.all, summary));
	}
	return NULL;
}

static int compare_summaries(const void *left, const void *right)
{
	int order = hit_by_line(left, right);
	return order ? order : hit_by_function(left, right);
}

static int compare_files(const void *left, const void *right)
{
	const struct annotated_file *a = left;
	const struct annotated_file *b = right;
	int order = COMPARE(b->percent, a->percent);
	return order ? order : COMPARE(a->file, b->file);
}

static struct error *gather_files(struct layout *layout)
{
	struct listing *listing = layout->listing;
	vector_sort(&layout->hits.all, hit_by_line);
	vector_sort(&layout->summaries.all, compare_summaries);
	struct hits hits = hit_list_view(&layout->hits);
	struct hits summaries = hit_list_view(&layout->summaries);

	for (struct hit like = { 0 }; like.file < listing->sources.files.count; like.file++) {
		struct source_file *file = sources_file(&listing->sources, like.file);
		struct annotated_file annotated = { .file = like.file,
						    .hits = hits_take(&hits, &like, hit_by_file),
						    .summaries = hits_take(&summaries, &like,
									   hit_by_file) };
		if (!annotated.hits.count && !annotated.summaries.count)
			continue;
		annotated.percent = hotspots_percent(&listing->hotspots, annotated.hits);

		if (!listing_matches_file(listing, file->path)) {
			TRY(listing_omit(listing, annotated.hits, OMITTED_BY_FILE));
		} else if (annotated.percent < listing->request->threshold) {
			TRY(listing_omit(listing, annotated.hits, OMITTED_BY_THRESHOLD));
		} else {
			TRY(source_read(file));
			TRY(file->errnum ? listing_omit_unread(listing, annotated.hits, file)
					 : vector_push(&layout->files, annotated));
		}
	}
	vector_sort(&layout->files, compare_files);
	return NULL;
}

static void put_file_total(struct buffer *out, const struct listing *listing,
			   const struct annotated_file *annotated)
{
	buffer_put_text(out, "/* \n * Total samples for file : \"");
	text_escape(out, sources_file(&listing->sources, annotated->file)->path);
	buffer_put_text(out, "\"\n * \n * ");
	listing_put_counts(out, listing, annotated->hits);
	out->bytes.count -= !out->failed; /* the last space */
	buffer_put_text(out, "\n */\n\n\n");
}

static struct error *put_lines(struct buffer *out, struct listing *listing,
			       struct annotated_file annotated)
{
	const struct source_file *file = sources_file(&listing->sources, annotated.file);
	struct hit like = { .file = annotated.file };
	hits_take(&annotated.summaries, &like, hit_by_line);

	for (like.line = 1; source_has_line(file, like.line); like.line++) {
		listing_put_margin(out, listing, hits_take(&annotated.hits, &like, hit_by_line));
		source_put_line(out, file, like.line);
		for (struct hits here = hits_take(&annotated.summaries, &like, hit_by_line);
		     here.count;)
			listing_put_total(out, listing,
					  hits_take(&here, here.items, hit_by_function));
		buffer_put_u8(out, '\n');
	}
	return listing_omit(listing, annotated.hits, OMITTED_BEYOND_END, file->path);
}

/* The comments come last, so that each line keeps its number. */
static struct error *write_file(struct listing *listing, const struct annotated_file *annotated)
{
	AUTO_BUFFER struct buffer content = { 0 };
	TRY(put_lines(&content, listing, *annotated));
	put_file_total(&content, listing, annotated);
	listing_put_header(&content, listing);
	return output_tree_write(listing->request->output_directory,
				 sources_file(&listing->sources, annotated->file)->path, &content);
}

struct error *list_source(struct listing *listing, struct output *output)
{
	CLEANUP(layout_deinit) struct layout layout = { .listing = listing };
	FOR_EACH(hotspot, &listing->hotspots.functions) {
		if (hotspot->is_interpreted || !listing->request->shows_assembly)
			TRY(attribute_hotspot(&layout, hotspot));
	}
	TRY(gather_files(&layout));

	FOR_EACH(annotated, &layout.files) {
		if (listing->request->output_directory) {
			TRY(write_file(listing, annotated));
			continue;
		}
		listing_start_output(listing, output);
		put_file_total(&output->pending, listing, annotated);
		TRY(put_lines(&output->pending, listing, *annotated));
		TRY(output_flush_if_full(output));
	}
	return NULL;
}
