// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/names/names.h"

#include <inttypes.h>

#include "libbase/text.h"
#include "report/names/simplify.h"

enum {
	FOLDED_MAX_SHOWN = 4
};

struct error *names_intern_label(struct names *names, struct buffer *text, const char **label)
{
	TRY(buffer_check(text));
	string_id id;
	TRY(string_pool_add_bytes(&names->labels, text->bytes.items, text->bytes.count, &id));
	*label = string_pool_text(&names->labels, id);
	return NULL;
}

struct error *names_init(struct names *names, const struct profile *profile,
			 struct name_style style)
{
	*names = (struct names){
		.profile = profile,
		.style = style,
		.frame_functions = calloc(profile->frames.count, sizeof(function_id)),
		.symbol_functions = calloc(profile->symbols.count, sizeof(function_id)),
		.frame_chains = calloc(profile->frames.count, sizeof(struct chain_span)),
		.frame_lines = calloc(profile->frames.count, sizeof(line_id)),
		.shares_base_name = calloc(string_pool_count(&profile->strings), sizeof(bool)),
		.images = calloc(profile->images.count, sizeof(struct image_name)),
	};
	TRY_ALLOC(names->frame_functions && names->symbol_functions && names->frame_chains &&
		  names->frame_lines && names->shares_base_name && names->images);
	TRY(lines_init(&names->lines, profile));
	return names_init_images(names);
}

void names_deinit(struct names *names)
{
	demangler_deinit(&names->demangler);
	string_pool_deinit(&names->labels);
	free(names->images);
	free(names->shares_base_name);
	lines_deinit(&names->lines);
	table_deinit(&names->loads);
	free(names->frame_lines);
	table_deinit(&names->source_lines);
	vector_deinit(&names->shown_positions.all);
	vector_deinit(&names->shown_functions);
	vector_deinit(&names->chains);
	free(names->frame_chains);
	free(names->symbol_functions);
	free(names->frame_functions);
	table_deinit(&names->functions);
}

static void put_styled(struct names *names, image_id image, const char *raw_name,
		       struct buffer *label)
{
	const char *ada_units =
		profile_text(names->profile, names->profile->images.items[image].ada_units);
	if (names->style.demangling == DEMANGLE_NONE) {
		buffer_put_text(label, raw_name);
	} else if (names->style.demangling == DEMANGLE_NORMAL) {
		demangle(&names->demangler, raw_name, ada_units, label);
	} else {
		AUTO_BUFFER struct buffer full = { 0 };
		demangle(&names->demangler, raw_name, ada_units, &full);
		simplify_name(buffer_text(&full), label);
		label->failed |= full.failed;
	}
}

static void put_folded(struct names *names, image_id image, struct folded_names folded,
		       bool is_styled, struct buffer *label)
{
	uint32_t shown = MIN(folded.count, FOLDED_MAX_SHOWN);
	for (uint32_t i = 0; i < shown; i++) {
		buffer_put_text(label, i ? " | " : "");
		if (is_styled)
			put_styled(names, image, folded.items[i], label);
		else
			buffer_put_text(label, folded.items[i]);
	}
	if (folded.total > shown)
		buffer_printf(label, " | %" PRIu32 " more", folded.total - shown);
	buffer_put_text(label, " [shared code]");
}

void names_put_function(struct names *names, image_id image, const struct image_function *function,
			struct buffer *label)
{
	if (function->folded.count)
		put_folded(names, image, function->folded, true, label);
	else
		put_styled(names, image, function->name, label);
}

static struct error *name_folded(struct names *names, struct folded_names folded,
				 struct function *function)
{
	AUTO_BUFFER struct buffer text = { 0 };
	for (uint32_t i = 0; i < folded.count; i++) {
		buffer_put(&text, folded.items[i], strlen(folded.items[i]) + 1);
		put_styled(names, function->key.image, folded.items[i], &text);
		buffer_put_u8(&text, 0);
	}
	TRY(names_intern_label(names, &text, &function->spellings));

	buffer_clear(&text);
	put_folded(names, function->key.image, folded, false, &text);
	TRY(names_intern_label(names, &text, &function->raw_name));

	buffer_clear(&text);
	put_folded(names, function->key.image, folded, true, &text);
	return names_intern_label(names, &text, &function->label);
}

static struct error *name_function(struct names *names, struct function *function)
{
	const struct profile_symbol *symbol = &names->profile->symbols.items[function->key.symbol];
	const char *items[FOLDED_MAX_NAMES];
	size_t count = profile_get_folded(names->profile, symbol, items, ARRAY_COUNT(items));
	if (count)
		return name_folded(
			names,
			(struct folded_names){ items, (uint32_t)count, symbol->folded_total },
			function);

	AUTO_BUFFER struct buffer label = { 0 };
	if (symbol->name) {
		function->raw_name = profile_text(names->profile, symbol->name);
		put_styled(names, function->key.image, function->raw_name, &label);
	} else {
		buffer_put_text(&label, names->images[function->key.image].label);
		if (function->has_start)
			buffer_printf(&label, "+0x%" PRIx64, function->key.start.value);
	}
	return names_intern_label(names, &label, &function->label);
}

static struct error *add_bare_name(struct names *names, struct function *function,
				   const struct profile_frame *frame)
{
	const struct profile *profile = names->profile;
	const char *file = profile_text(profile, profile->sources.items[frame->source].file);
	if (!*file || !text_ends_with(function->label, file))
		return NULL;
	size_t length = strlen(function->label) - strlen(file);
	if (length < 2 || function->label[length - 1] != ':')
		return NULL;

	AUTO_BUFFER struct buffer text = { 0 };
	buffer_put(&text, function->label, length - 1);
	return names_intern_label(names, &text, &function->bare_name);
}

/*
 * Loads are kept apart for the sake of their machine code. An interpreted function has none, so it
 * stays apart only where its image's label names a process.
 */
static bool joins_loads(const struct names *names, const struct profile_frame *frame)
{
	return names->style.joins_loads ||
	       (frame_is_interpreted(frame) && !names->style.shows_owners);
}

static image_id shown_image(const struct names *names, const struct profile_frame *frame)
{
	return joins_loads(names, frame) ? names->images[frame->image].joined : frame->image;
}

image_id names_image(const struct names *names, frame_id frame)
{
	return shown_image(names, &names->profile->frames.items[frame]);
}

static struct error *find_first_load(struct names *names, image_id image, symbol_id *symbol)
{
	struct load_key key = { image, names->profile->symbols.items[*symbol].name };
	if (!key.name)
		return NULL;

	struct first_load *first = table_intern(&names->loads, &key);
	TRY_ALLOC(first);
	if (!first->symbol)
		first->symbol = *symbol;
	*symbol = first->symbol;
	return NULL;
}

/* All frames of an interpreted function have one address, so their lines order them. */
static bool comes_earlier(const struct profile *profile, const struct profile_frame *a,
			  const struct profile_frame *b)
{
	if (!frame_is_interpreted(a) && !frame_is_interpreted(b))
		return a->address.value < b->address.value;

	/* Line 0 is unknown, and wraps round to come last. */
	return profile->sources.items[a->source].line - 1 <
	       profile->sources.items[b->source].line - 1;
}

static void note_source(const struct profile *profile, struct function *function,
			const struct profile_frame *frame)
{
	const struct profile_frame *lowest = &profile->frames.items[function->lowest_source];
	if (!lowest->source || comes_earlier(profile, frame, lowest))
		function->lowest_source = table_index(&profile->frames, frame);
}

static struct error *find_function(struct names *names, const struct profile_frame *frame,
				   function_id *id)
{
	uint32_t kind = names->profile->images.items[frame->image].kind;
	bool has_start =
		(frame->symbol && kind != IMAGE_HIDDEN) || kind == IMAGE_FILE || kind == IMAGE_VDSO;
	struct function_key key = { .image = shown_image(names, frame), .symbol = frame->symbol };
	if (kind == IMAGE_JIT && joins_loads(names, frame))
		TRY(find_first_load(names, key.image, &key.symbol));
	if (has_start)
		key.start = key.symbol ? names->profile->symbols.items[key.symbol].start
				       : frame->address;

	struct function *function = table_intern(&names->functions, &key);
	TRY_ALLOC(function);
	*id = table_index(&names->functions, function);
	function->has_start = has_start;
	if (function->label)
		return NULL;
	TRY(name_function(names, function));
	return frame_is_interpreted(frame) ? add_bare_name(names, function, frame) : NULL;
}

/* A symbol has many frames, so its function is looked up once and cached. */
static struct error *resolve_frame(struct names *names, const struct profile_frame *frame,
				   function_id *id)
{
	function_id *known = &names->symbol_functions[frame->symbol];

	if (frame->symbol && *known)
		*id = *known - 1;
	else
		TRY(find_function(names, frame, id));
	*known = *id + 1;
	if (frame->source)
		note_source(names->profile, &names->functions.items[*id], frame);
	return NULL;
}

struct error *names_resolve_symbol(struct names *names, frame_id frame, function_id *id)
{
	if (!names->frame_functions[frame]) {
		TRY(resolve_frame(names, &names->profile->frames.items[frame], id));
		names->frame_functions[frame] = *id + 1;
	}
	*id = names->frame_functions[frame] - 1;
	return NULL;
}

struct error *names_find_inlined(struct names *names, frame_id frame,
				 const struct position *position, function_id *id)
{
	struct function_key key = {
		.image = names_image(names, frame),
		.inlined_line = position->function_line,
		.kind = FUNCTION_INLINED,
	};
	TRY(string_pool_add(&names->labels, position->function, &key.inlined_name));
	struct function *function = table_intern(&names->functions, &key);
	TRY_ALLOC(function);
	*id = table_index(&names->functions, function);
	if (function->label)
		return NULL;

	AUTO_BUFFER struct buffer label = { 0 };
	function->raw_name = *position->function ? position->function : UNKNOWN_NAME;
	put_styled(names, function->key.image, function->raw_name, &label);
	return names_intern_label(names, &label, &function->label);
}

static struct error *add_chain(struct names *names, frame_id frame)
{
	function_id id;
	TRY(names_resolve_symbol(names, frame, &id));
	TRY(vector_push(&names->chains, id));
	if (names->style.omits_inlines ||
	    names->images[names->profile->frames.items[frame].image].omits_inlines)
		return NULL;

	/* The last position is in the function that holds the code, which its symbol has named. */
	struct position_chain positions;
	TRY(lines_resolve(&names->lines, frame, &positions));
	for (size_t outer = positions.count; outer > 1; outer--) {
		TRY(names_find_inlined(names, frame, &positions.items[outer - 2], &id));
		TRY(vector_push(&names->chains, id));
	}
	return NULL;
}

static struct error *expand_with_hidden(struct names *names, frame_id frame,
					struct function_chain *chain)
{
	struct chain_span *span = &names->frame_chains[frame];
	if (!span->count) {
		span->first = (uint32_t)names->chains.count;
		TRY(add_chain(names, frame));
		span->count = (uint32_t)names->chains.count - span->first;
	}
	*chain = (struct function_chain){ &names->chains.items[span->first], span->count };
	return NULL;
}

struct error *names_expand(struct names *names, frame_id frame, struct function_chain *chain)
{
	TRY(expand_with_hidden(names, frame, chain));
	if (!names->hides_functions)
		return NULL;

	names->shown_functions.count = 0;
	FOR_EACH(id, chain) {
		if (!names_function(names, *id)->is_hidden)
			TRY(vector_push(&names->shown_functions, *id));
	}
	*chain = (struct function_chain){ names->shown_functions.items,
					  names->shown_functions.count };
	return NULL;
}

void names_omit_inlines(struct names *names, bool omits_inlines)
{
	names->style.omits_inlines = omits_inlines;
	names->chains.count = 0;
	memset(names->frame_chains, 0, names->profile->frames.count * sizeof(*names->frame_chains));
}

struct error *names_expand_all(struct names *names)
{
	for (frame_id frame = 1; frame < names->profile->frames.count; frame++) {
		struct function_chain chain;
		TRY(expand_with_hidden(names, frame, &chain));
	}
	return NULL;
}

struct error *names_resolve(struct names *names, frame_id frame, function_id *id)
{
	TRY(names_resolve_symbol(names, frame, id));
	if (!names->hides_functions)
		return NULL;

	struct function_chain chain;
	TRY(names_expand(names, frame, &chain));
	*id = chain.count ? chain.items[0] : *id;
	return NULL;
}

struct error *names_resolve_innermost(struct names *names, frame_id frame, function_id *id)
{
	struct function_chain chain;
	TRY(names_expand(names, frame, &chain));
	if (!chain.count)
		return names_resolve_symbol(names, frame, id);
	*id = chain.items[chain.count - 1];
	return NULL;
}

struct error *names_positions(struct names *names, frame_id frame, struct position_chain *chain)
{
	struct function_chain functions = { 0 };
	if (names->hides_functions)
		TRY(expand_with_hidden(names, frame, &functions));
	TRY(lines_resolve(&names->lines, frame, chain));
	if (functions.count < 2)
		return NULL;

	/* There is a position for each function, in the opposite order. */
	__auto_type shown = &names->shown_positions.all;
	shown->count = 0;
	for (size_t i = 0; i < chain->count; i++) {
		if (!names_function(names, functions.items[functions.count - 1 - i])->is_hidden)
			TRY(vector_push(shown, chain->items[i]));
	}
	*chain = (struct position_chain){ shown->items, shown->count };
	return NULL;
}

void names_hide(struct names *names, function_id id)
{
	names->functions.items[id].is_hidden = true;
	names->hides_functions = true;
}

struct error *names_truncated(struct names *names, function_id *id)
{
	struct function_key key = { .kind = FUNCTION_TRUNCATED };
	struct function *function = table_intern(&names->functions, &key);
	TRY_ALLOC(function);
	function->raw_name = function->label = TRUNCATED_NAME;
	*id = table_index(&names->functions, function);
	return NULL;
}

int names_compare(const struct names *names, function_id a, function_id b)
{
	int order = strcmp(names_function(names, a)->label, names_function(names, b)->label);
	return order ? order : COMPARE(a, b);
}
