// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/html/excerpts.h"

#include <jansson.h>

#include "libbase/text.h"
#include "report/annotate/hits.h"
#include "report/debug/code.h"
#include "report/debug/sources.h"

enum {
	MOST_EXCERPTS = 50,
	CONTEXT_LINES = 6,
	LONGEST_LINE = 400, /* in bytes: a minified script is one line */
};

/* The samples of one function on the lines of one file. */
struct excerpt {
	struct hits hits;
	double percent;
};

struct gatherer {
	struct dataset *data;
	const event_id *events;
	size_t event_count;
	struct hotspots hotspots;
	struct sources sources;
	struct hit_list
		hits; /* each in its function, and again in every one that is inlined there */
	VECTOR(struct excerpt) excerpts;
};

static void gatherer_deinit(struct gatherer *gatherer)
{
	vector_deinit(&gatherer->excerpts);
	vector_deinit(&gatherer->hits.all);
	sources_deinit(&gatherer->sources);
	hotspots_deinit(&gatherer->hotspots);
}

static bool recurs_after(struct function_chain functions, size_t depth)
{
	for (size_t deeper = depth + 1; deeper < functions.count; deeper++) {
		if (functions.items[deeper] == functions.items[depth])
			return true;
	}
	return false;
}

static struct error *place_hit(struct gatherer *gatherer, struct hit hit)
{
	struct names *names = &gatherer->data->names;
	struct function_chain functions;
	struct position_chain chain;
	TRY(names_expand(names, hit.key.frame, &functions));
	TRY(lines_resolve(&names->lines, hit.key.frame, &chain));

	for (size_t depth = 0; depth < MIN(functions.count, chain.count); depth++) {
		const struct position *position = &chain.items[chain.count - 1 - depth];
		if (!position->line || recurs_after(functions, depth))
			continue;
		hit.function = functions.items[depth];
		hit.line = position->line;
		TRY(sources_find(&gatherer->sources, position->file, &hit.file));
		TRY(vector_push(&gatherer->hits.all, hit));
	}
	return NULL;
}

static int compare_owners(const void *left, const void *right)
{
	int order = hit_by_function(left, right);
	return order ? order : hit_by_file(left, right);
}

static int compare_hits(const void *left, const void *right)
{
	int order = hit_by_function(left, right);
	return order ? order : hit_by_line(left, right);
}

static int compare_excerpts(const void *left, const void *right)
{
	const struct excerpt *a = left;
	const struct excerpt *b = right;
	int order = COMPARE(b->percent, a->percent);
	return order ? order : compare_owners(a->hits.items, b->hits.items);
}

static struct error *gather(struct gatherer *gatherer)
{
	TRY(hotspots_gather(&gatherer->hotspots, gatherer->data));
	FOR_EACH(hit, &gatherer->hotspots.hits.all)
		TRY(place_hit(gatherer, *hit));
	vector_sort(&gatherer->hits.all, compare_hits);

	for (struct hits rest = hit_list_view(&gatherer->hits); rest.count;) {
		struct excerpt excerpt = { .hits = hits_take(&rest, rest.items, compare_owners) };
		excerpt.percent = hotspots_percent(&gatherer->hotspots, excerpt.hits);
		TRY(vector_push(&gatherer->excerpts, excerpt));
	}
	vector_sort(&gatherer->excerpts, compare_excerpts);
	return NULL;
}

/* These return NULL without memory, which jansson passes on from a part to the whole. */

static json_t *make_text(struct buffer *safe)
{
	const char *text = buffer_text(safe);
	return safe->failed ? NULL : json_string(text);
}

static json_t *append(json_t *array, json_t *item)
{
	if (json_array_append_new(array, item) == 0)
		return array;
	json_decref(array);
	return NULL;
}

static json_t *make_line(const struct gatherer *gatherer, const struct source_file *file,
			 uint32_t number, struct hits hits)
{
	AUTO_BUFFER struct buffer text = { 0 };
	source_put_line(&text, file, number);
	if (text.bytes.count > LONGEST_LINE) {
		text.bytes.count = LONGEST_LINE;
		while ((text.bytes.items[text.bytes.count] & 0xc0) == 0x80)
			text.bytes.count--;
		buffer_put_text(&text, "...");
	}

	json_t *weights = json_array();
	for (size_t i = 0; hits.count && i < gatherer->event_count; i++) {
		struct weight weight = hits_weight(hits, gatherer->events[i]);
		weights = append(weights,
				 json_pack("[ff]", (double)weight.samples, (double)weight.period));
	}
	return json_pack("[Ioo]", (json_int_t)number, make_text(&text), weights);
}

static json_t *make_lines(const struct gatherer *gatherer, const struct source_file *file,
			  struct hits rest)
{
	json_t *lines = json_array();
	struct hit like = { .file = rest.items->file, .line = 1 };

	for (uint32_t last = 0; source_has_line(file, like.line); like.line++) {
		if (like.line > last && !rest.count)
			break;
		if (like.line > last && rest.items->line - like.line > CONTEXT_LINES)
			continue;
		struct hits here = hits_take(&rest, &like, hit_by_line);
		if (here.count)
			last = like.line + CONTEXT_LINES;
		lines = append(lines, make_line(gatherer, file, like.line, here));
	}
	return lines;
}

static struct error *make_excerpt(struct gatherer *gatherer, struct hits hits, json_t **excerpt)
{
	const struct profile *profile = &gatherer->data->profile;
	const struct hit *first = hits.items;
	image_id image = profile->frames.items[first->key.frame].image;
	struct source_file *file = sources_file(&gatherer->sources, first->file);

	CLEANUP(code_close) struct code code = CODE_NONE;
	TRY(error_tolerate(code_open(&code, profile, image)));
	source_check_age(file,
			 names_path(&gatherer->data->names, profile->images.items[image].path),
			 code.made);

	AUTO_BUFFER struct buffer path = { 0 };
	text_put_safe(&path, file->path);
	*excerpt = json_pack("{sI so sb so}", "func", (json_int_t)first->function, "path",
			     make_text(&path), "stale", file->is_stale, "lines",
			     make_lines(gatherer, file, hits));
	TRY_ALLOC(*excerpt);
	return NULL;
}

static int put_json(const char *bytes, size_t size, void *out)
{
	buffer_put(out, bytes, size);
	return 0;
}

struct error *html_put_excerpts(struct buffer *out, struct dataset *data, const event_id *events,
				size_t event_count)
{
	static const struct source_search recorded_paths = { 0 };
	CLEANUP(gatherer_deinit)
	struct gatherer gatherer = { .data = data,
				     .events = events,
				     .event_count = event_count,
				     .sources.search = &recorded_paths };
	if (!data->names.style.omits_inlines)
		TRY(gather(&gatherer));

	json_auto_t *all = json_array();
	FOR_EACH(excerpt, &gatherer.excerpts) {
		if (json_array_size(all) == MOST_EXCERPTS)
			break;
		struct source_file *file =
			sources_file(&gatherer.sources, excerpt->hits.items->file);
		TRY(source_read(file));
		if (!source_has_line(file, excerpt->hits.items->line))
			continue;
		json_t *made = NULL;
		TRY(make_excerpt(&gatherer, excerpt->hits, &made));
		all = append(all, made);
	}
	TRY_ALLOC(all && json_dump_callback(all, put_json, out, JSON_COMPACT) == 0);
	return NULL;
}
