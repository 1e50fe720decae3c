// SPDX-License-Identifier: GPL-3.0-or-later
/* One function's instructions between their lines of source, or those lines alone. */
#include <inttypes.h>

#include "libbase/text.h"
#include "report/screen/function_hits.h"
#include "report/screen/page.h"

enum {
	CONTEXT_LINES = 6
};

struct line_sum {
	struct source_location location;
	struct weight self;
	struct weight total;
};

struct code_lister {
	struct page *page;
	struct annotation *annotation;
	struct dataset *data;
	struct function_hits hits;
	struct screen_row elsewhere; /* the samples that have no row */
	struct buffer text;
};

static void code_lister_deinit(struct code_lister *lister)
{
	function_hits_deinit(&lister->hits);
	buffer_deinit(&lister->text);
}

static struct error *add_note(struct page *page, enum row_kind kind, const char *text)
{
	return page_add_text(
		page, (struct screen_row){ .id = XXH3_64bits(text, strlen(text)), .kind = kind },
		"%s", text);
}

static struct error *open_source(struct code_lister *lister, file_id id, struct source_file **file)
{
	*file = sources_file(&lister->annotation->sources, id);
	TRY(source_read(*file));

	/* Interpreted code has no binary, so its source must be older than the recording's end. */
	uint64_t build_time = lister->annotation->build_time;
	if (!build_time)
		build_time = dataset_run(lister->data)->started +
			     lister->data->profile.stats[STAT_DURATION];
	source_check_age(*file, &lister->data->profile, lister->hits.hotspot.image, build_time);
	return NULL;
}

/* The result lasts until `text` is used again. A line that is missing is empty. */
static const char *line_text(struct code_lister *lister, const struct source_file *file,
			     uint32_t number, bool keeps_indent)
{
	buffer_clear(&lister->text);
	if (source_has_line(file, number))
		source_put_expanded_line(&lister->text, file, number, keeps_indent);
	return buffer_text(&lister->text);
}

static void add_hit(const struct code_lister *lister, const struct hit *hit, struct weight *self,
		    struct weight *total)
{
	weight_add(self, lister->hits.selves[hit->key.frame]);
	weight_add(total, hit->weight);
}

static struct error *add_line_above(struct code_lister *lister,
				    const struct annotated_instruction *instruction)
{
	struct source_file *file;
	TRY(open_source(lister, instruction->location.file, &file));
	return page_add_text(
		lister->page,
		(struct screen_row){ .id = ~instruction->address.value, .kind = ROW_FAINT },
		"%s:%" PRIu32 "  %s", text_base_name(file->path), instruction->location.line,
		line_text(lister, file, instruction->location.line, false));
}

static struct error *list_instructions(struct code_lister *lister)
{
	const struct annotation *annotation = lister->annotation;
	struct hits rest = hit_list_view(&lister->hits.list);
	struct source_location shown = { 0 };

	FOR_EACH(instruction, &annotation->instructions) {
		struct screen_row row = { .id = instruction->address.value };
		for (; rest.count; rest.items++, rest.count--) {
			const struct annotated_instruction *holder =
				annotation_find(annotation, rest.items->address);
			if (holder && holder > instruction)
				break;
			struct screen_row *sum = holder ? &row : &lister->elsewhere;
			add_hit(lister, rest.items, &sum->self, &sum->total);
		}
		if (instruction->location.line &&
		    memcmp(&instruction->location, &shown, sizeof(shown)) != 0) {
			shown = instruction->location;
			TRY(add_line_above(lister, instruction));
		}
		TRY(page_add_text(lister->page, row, "%8" PRIx64 "  %s",
				  instruction->file_address.value,
				  string_pool_text(&annotation->texts, instruction->text)));
	}
	return NULL;
}

static int compare_lines(const void *left, const void *right)
{
	const struct source_location *a = left;
	const struct source_location *b = right;
	return a->file != b->file ? COMPARE(a->file, b->file) : COMPARE(a->line, b->line);
}

typedef VECTOR(struct line_sum) line_sums;

/* Lists the lines that have code or samples, in order. A line may occur several times. */
static struct error *gather_lines(struct code_lister *lister, line_sums *lines)
{
	FOR_EACH(instruction, &lister->annotation->instructions) {
		if (instruction->location.line)
			TRY(vector_push(lines,
					(struct line_sum){ .location = instruction->location }));
	}
	FOR_EACH(hit, &lister->hits.list.all) {
		struct line_sum line = { 0 };
		TRY(annotation_locate(lister->annotation, lister->data, hit->key.frame,
				      &line.location));
		add_hit(lister, hit, &line.self, &line.total);
		if (line.location.line)
			TRY(vector_push(lines, line));
		else
			add_hit(lister, hit, &lister->elsewhere.self, &lister->elsewhere.total);
	}
	vector_sort(lines, compare_lines);
	return NULL;
}

static struct error *add_file_heading(struct code_lister *lister, const struct source_file *file)
{
	buffer_clear(&lister->text);
	buffer_put_text(&lister->text, file->path);
	if (file->errnum)
		buffer_printf(&lister->text, ": %s", strerror(file->errnum));
	return add_note(lister->page, ROW_HEADING, buffer_text(&lister->text));
}

/* Adds the lines of one file, with some context around each, and moves *next past them. */
static struct error *list_file(struct code_lister *lister, const struct line_sum **next,
			       const struct line_sum *end)
{
	file_id id = (*next)->location.file;
	struct source_file *file;
	TRY(open_source(lister, id, &file));
	TRY(add_file_heading(lister, file));

	uint64_t context = file->errnum ? 0 : CONTEXT_LINES;
	uint64_t last = 0; /* the last line of context that is due */
	for (uint64_t number = 1; (*next < end && (*next)->location.file == id) || number <= last;
	     number++) {
		struct screen_row row = { 0 };
		bool has_more = *next < end && (*next)->location.file == id;
		if (has_more && number > last && number + context < (*next)->location.line) {
			number = (*next)->location.line - context;
			if (last && context)
				TRY(add_note(lister->page, ROW_FAINT, "   ..."));
		}
		for (; *next < end && (*next)->location.file == id &&
		       (*next)->location.line == number;
		     ++*next) {
			weight_add(&row.self, (*next)->self);
			weight_add(&row.total, (*next)->total);
			last = MIN(number + context, file->line_starts.count);
		}
		row.id = (uint64_t)id << 32 | number;
		TRY(page_add_text(lister->page, row, "%6" PRIu64 "  %s", number,
				  line_text(lister, file, (uint32_t)number, true)));
	}
	return NULL;
}

static struct error *list_lines(struct code_lister *lister)
{
	AUTO_VECTOR line_sums lines = { 0 };

	TRY(gather_lines(lister, &lines));
	for (const struct line_sum *next = lines.items; next && next < lines.items + lines.count;)
		TRY(list_file(lister, &next, lines.items + lines.count));
	if (lines.count || lister->annotation->problem)
		return NULL;
	return add_note(lister->page, ROW_HEADING,
			"This code has no line information. Press a for its assembly.");
}

static struct error *add_problem(struct page *page, const struct error *problem)
{
	if (problem)
		TRY(add_note(page, ROW_HEADING, problem->message));
	return problem && problem->hint ? add_note(page, ROW_TEXT, problem->hint) : NULL;
}

static void find_hottest(struct page *page)
{
	FOR_EACH(row, &page->rows) {
		if (weight_compare(row->total, page->rows.items[page->first_row].total) > 0)
			page->first_row = (size_t)(row - page->rows.items);
	}
}

static struct error *fill_code(struct page *page, const struct page_input *input)
{
	function_id function = stack_index_find(input->index, page->subject);
	CLEANUP(code_lister_deinit)
	struct code_lister lister = { page, &page->annotation, .data = input->index->data };

	if (function != NO_FUNCTION)
		TRY(function_hits_gather(&lister.hits, input->index, function));
	if (!lister.hits.total.samples)
		return NULL;

	const struct annotation_request request = { lister.data, input->search, lister.hits.hotspot,
						    input->is_intel };
	page->total = lister.hits.total;
	TRY(annotation_update(lister.annotation, &request));
	TRY(add_problem(page, lister.annotation->problem));

	bool has_assembly = page->shows_assembly && lister.annotation->instructions.count &&
			    !request.hotspot.is_interpreted;
	TRY(has_assembly ? list_instructions(&lister) : list_lines(&lister));
	find_hottest(page);
	if (lister.elsewhere.total.samples)
		TRY(page_add_text(page, lister.elsewhere, "%s",
				  has_assembly ? "(in other copies of this function)"
					       : "(on no known line)"));
	return buffer_check(&lister.text);
}

const struct page_type code_page = {
	.title = "Code of",
	.heading = "code",
	.has_self = true,
	.has_wide_text = true,
	.fill = fill_code,
};
