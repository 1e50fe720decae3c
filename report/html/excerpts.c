// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/html/excerpts.h"

#include "report/annotate/hits.h"
#include "report/annotate/sources.h"
#include "report/debug/code.h"

enum {
	MAX_EXCERPTS = 50,
	CONTEXT_LINES = 6,
	MAX_LINE_BYTES = 400, /* a minified script is one line */
};

/* The samples of one function on the lines of one file. */
struct excerpt {
	struct hits hits;
	double percent;
};

struct gatherer {
	struct dataset *data;
	bool *is_shown;
	struct hotspots hotspots;
	struct sources sources;
	struct hit_list hits; /* each in its function, and again in each inlined one */
	VECTOR(struct excerpt) excerpts;
	VECTOR(function_id) omitted;
};

static void gatherer_deinit(struct gatherer *gatherer)
{
	vector_deinit(&gatherer->omitted);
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

static struct error *attribute_hit(struct gatherer *gatherer, struct hit hit)
{
	struct names *names = &gatherer->data->names;
	struct function_chain functions;
	struct position_chain chain;

	TRY(names_expand(names, hit.key.frame, &functions));
	TRY(names_positions(names, hit.key.frame, &chain));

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
	TRY(hotspots_gather(&gatherer->hotspots, gatherer->data, HITS_FOR_SOURCE));
	FOR_EACH(hit, &gatherer->hotspots.hits.all)
		TRY(attribute_hit(gatherer, *hit));
	vector_sort(&gatherer->hits.all, compare_hits);

	for (struct hits rest = hit_list_view(&gatherer->hits); rest.count;) {
		struct excerpt excerpt = { .hits = hits_take(&rest, rest.items, compare_owners) };
		excerpt.percent = hotspots_percent(&gatherer->hotspots, excerpt.hits);
		TRY(vector_push(&gatherer->excerpts, excerpt));
	}
	vector_sort(&gatherer->excerpts, compare_excerpts);
	return NULL;
}

static void write_line(struct json *json, const struct gatherer *gatherer,
		       const struct source_file *file, uint32_t number, struct hits hits)
{
	AUTO_BUFFER struct buffer text = { 0 };
	source_put_line(&text, file, number);
	if (text.bytes.count > MAX_LINE_BYTES) {
		text.bytes.count = MAX_LINE_BYTES;
		while ((text.bytes.items[text.bytes.count] & 0xc0) == 0x80)
			text.bytes.count--;
		buffer_put_text(&text, "...");
	}

	json_begin_array(json, NULL);
	json_write_u64(json, NULL, number);
	json_write_escaped(json, NULL, buffer_text(&text));
	json->out->failed |= text.failed;
	json_begin_array(json, NULL);
	FOR_EACH(hit, &hits) {
		json_write_u64(json, NULL, hit->key.frame);
		gatherer->is_shown[hit->key.frame] = true;
	}
	json_end_array(json);
	json_end_array(json);
}

static void write_lines(struct json *json, const struct gatherer *gatherer,
			const struct source_file *file, struct hits rest)
{
	struct hit like = { .file = rest.items->file, .line = 1 };

	json_begin_array(json, "lines");
	for (uint32_t last = 0; source_has_line(file, like.line); like.line++) {
		if (like.line > last && !rest.count)
			break;
		if (like.line > last && rest.items->line - like.line > CONTEXT_LINES)
			continue;
		struct hits here = hits_take(&rest, &like, hit_by_line);
		if (here.count)
			last = like.line + CONTEXT_LINES;
		write_line(json, gatherer, file, like.line, here);
	}
	json_end_array(json);
}

static struct error *write_excerpt(struct json *json, struct gatherer *gatherer, struct hits hits)
{
	const struct profile *profile = &gatherer->data->profile;
	const struct hit *first = hits.items;
	image_id image = profile->frames.items[first->key.frame].image;
	struct source_file *file = sources_file(&gatherer->sources, first->file);

	CLEANUP(code_close) struct code code = CODE_NONE;
	TRY(error_ignore_unless_oom(code_open(&code, profile, image)));
	source_check_age(file, profile, image, code.build_time);

	json_begin_object(json, NULL);
	json_write_u64(json, "func", first->function);
	json_write_string(json, "path", file->path);
	json_write_bool(json, "stale", file->is_stale);
	write_lines(json, gatherer, file, hits);
	json_end_object(json);
	return NULL;
}

struct error *html_put_excerpts(struct json *json, struct dataset *data, bool *is_shown)
{
	CLEANUP(gatherer_deinit)
	struct gatherer gatherer = { .data = data, .sources.places = &data->search };
	gatherer.is_shown = is_shown;
	TRY(gather(&gatherer));

	size_t count = 0;
	json_begin_array(json, "excerpts");
	FOR_EACH(excerpt, &gatherer.excerpts) {
		const struct hit *first = excerpt->hits.items;
		struct source_file *file = sources_file(&gatherer.sources, first->file);
		if (count < MAX_EXCERPTS)
			TRY(source_read(file));
		if (count < MAX_EXCERPTS && source_has_line(file, first->line)) {
			TRY(write_excerpt(json, &gatherer, excerpt->hits));
			count++;
		} else {
			TRY(vector_push(&gatherer.omitted, first->function));
		}
	}
	json_end_array(json);

	json_begin_array(json, "omittedExcerpts");
	FOR_EACH(function, &gatherer.omitted)
		json_write_u64(json, NULL, *function);
	json_end_array(json);
	return buffer_check(json->out);
}
