// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/script/frames.h"

#include <inttypes.h>

#include "libbase/text.h"

/* One output line: a frame's function, or a function that is inlined there. */
struct level {
	const struct profile_frame *frame;
	const struct function *function;
	const struct position *position; /* may be NULL */
	char indent;
};

/*
 * Callers are shown by their return address. If the call ends its function, that address is in the
 * next function, so the call's last byte is shown instead.
 */
static struct elf_vaddr shown_address(const struct profile *profile,
				      const struct profile_frame *frame)
{
	const struct profile_symbol *symbol = &profile->symbols.items[frame->symbol];
	struct elf_vaddr next = { frame->address.value + 1 };
	bool is_last = symbol->size && next.value - symbol->start.value >= symbol->size;
	return frame->flags & FRAME_CALLER && !is_last ? next : frame->address;
}

/* Readers of this layout know the kernel by perf's name for it. */
static const char *image_path(const struct names *names, image_id id)
{
	const struct profile_image *image = &names->profile->images.items[id];
	return image->kind == IMAGE_KERNEL ? "[kernel.kallsyms]" : names_path(names, image->path);
}

static void put_symbol(struct buffer *out, const struct profile *profile, const struct level *level,
		       bool with_offset)
{
	const struct profile_frame *frame = level->frame;
	bool has_name = level->function->raw_name != NULL;

	text_escape(out, has_name ? level->function->label : UNKNOWN_NAME);
	if (has_name && with_offset && frame->symbol)
		buffer_printf(out, "+0x%" PRIx64,
			      shown_address(profile, frame).value -
				      profile->symbols.items[frame->symbol].start.value);
}

static void put_position(struct buffer *out, const struct names *names, const struct level *level)
{
	const struct position *position = level->position;
	bool is_known = position && *position->file;
	const char *path = is_known ? position->file : image_path(names, level->frame->image);

	buffer_put_text(out, "\n  ");
	text_escape(out, names->style.long_paths ? path : text_base_name(path));
	if (is_known)
		buffer_printf(out, ":%" PRIu32, position->line);
	else
		buffer_printf(out, "[%" PRIx64 "]",
			      shown_address(names->profile, level->frame).value);
}

static void put_level(struct buffer *out, const struct names *names,
		      const struct script_fields *fields, const struct level *level)
{
	bool is_inlined = level->function->key.kind == FUNCTION_INLINED;

	if (fields->has[SCRIPT_IP])
		buffer_printf(out, "%c%16" PRIx64, level->indent,
			      shown_address(names->profile, level->frame).value);
	else if (level->indent == '\t')
		buffer_put_u8(out, '\t');
	if (fields->has[SCRIPT_SYM]) {
		buffer_put_u8(out, ' ');
		put_symbol(out, names->profile, level, fields->has[SCRIPT_SYMOFF]);
	}
	if (fields->has[SCRIPT_DSO] && !is_inlined) {
		buffer_put_text(out, " (");
		text_escape(out, image_path(names, level->frame->image));
		buffer_put_u8(out, ')');
	}
	if (fields->has[SCRIPT_SRCLINE])
		put_position(out, names, level);
	if (is_inlined)
		buffer_put_text(out, INLINED_MARK);
}

/* Prints a frame as one line, without expanding its inlined calls. */
static struct error *put_whole(struct buffer *out, struct names *names,
			       const struct script_fields *fields, frame_id id, char indent)
{
	function_id function;
	struct position_chain positions = { 0 };
	TRY(names_resolve(names, id, &function));
	if (fields->has[SCRIPT_SRCLINE])
		TRY(names_positions(names, id, &positions));

	struct level level = { &names->profile->frames.items[id], names_function(names, function),
			       position_chain_own(positions, names->style.omits_inlines), indent };
	put_level(out, names, fields, &level);
	return NULL;
}

struct error *script_put_lone_frame(struct buffer *out, struct names *names,
				    const struct script_fields *fields, frame_id id)
{
	return put_whole(out, names, fields, id, ' ');
}

struct error *script_put_stack_frame(struct buffer *out, struct names *names,
				     const struct script_fields *fields, frame_id id)
{
	if (!fields->has[SCRIPT_SYM] || names->style.omits_inlines) {
		TRY(put_whole(out, names, fields, id, '\t'));
		buffer_put_u8(out, '\n');
		return NULL;
	}

	struct function_chain functions;
	struct position_chain positions;
	TRY(names_expand(names, id, &functions));
	TRY(names_positions(names, id, &positions));
	for (size_t i = 0; i < functions.count; i++) {
		struct level level = {
			.frame = &names->profile->frames.items[id],
			.function = names_function(names, functions.items[functions.count - 1 - i]),
			.position = i < positions.count ? &positions.items[i] : NULL,
			.indent = '\t',
		};
		put_level(out, names, fields, &level);
		buffer_put_u8(out, '\n');
	}
	return NULL;
}
