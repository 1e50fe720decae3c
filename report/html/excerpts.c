// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/html/excerpts.h"

#include "report/annotate/hits.h"
#include "report/annotate/sources.h"
#include "report/debug/code.h"
#include "report/formats/json_value.h"

enum {
	MAX_EXCERPTS = 50,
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
	struct hit_list hits; /* each in its function, and again in each inlined one */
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

	if (names->images[names->profile->frames.items[hit.key.frame].image].omits_inlines)
		return NULL;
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

	const char *safe = buffer_text(&text);
	json_t *weights = json_array();
	for (size_t i = 0; hits.count && i < gatherer->event_count; i++) {
		struct weight weight = hits_weight(hits, gatherer->events[i]);
		value_append(&weights,
			     json_pack("[ff]", (double)weight.samples, (double)weight.period));
	}
	return json_pack("[Ioo]", (json_int_t)number, text.failed ? NULL : json_string(safe),
			 weights);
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
		value_append(&lines, make_line(gatherer, file, like.line, here));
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
	TRY(error_ignore_unless_oom(code_open(&code, profile, image)));
	source_check_age(file,
			 names_path(&gatherer->data->names, profile->images.items[image].path),
			 code.made);

	*excerpt = json_pack("{sI so sb so}", "func", (json_int_t)first->function, "path",
			     value_of_text(file->path), "stale", file->is_stale, "lines",
			     make_lines(gatherer, file, hits));
	TRY_ALLOC(*excerpt);
	return NULL;
}

struct error *html_put_excerpts(struct buffer *out, struct dataset *data, const event_id *events,
				size_t event_count)
{
	CLEANUP(gatherer_deinit)
	struct gatherer gatherer = { .data = data,
				     .events = events,
				     .event_count = event_count,
				     .sources.places = &data->search };
	TRY(gather(&gatherer));

	json_auto_t *all = json_array();
	FOR_EACH(excerpt, &gatherer.excerpts) {
		if (json_array_size(all) == MAX_EXCERPTS)
			break;
		struct source_file *file =
			sources_file(&gatherer.sources, excerpt->hits.items->file);
		TRY(source_read(file));
		if (!source_has_line(file, excerpt->hits.items->line))
			continue;
		json_t *made = NULL;
		TRY(make_excerpt(&gatherer, excerpt->hits, &made));
		value_append(&all, made);
	}
	value_put(out, TAKE(all));
	return buffer_check(out);
}
