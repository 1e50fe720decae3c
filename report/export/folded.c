// SPDX-License-Identifier: GPL-3.0-or-later
/* Folded stacks, the input of flame graph tools: "comm;outermost;...;leaf SAMPLES". */
#include <inttypes.h>

#include "libbase/message.h"
#include "libbase/text.h"
#include "report/export/exporters.h"
#include "report/views/calltree.h"

/* The format has no escapes, so a semicolon, as in Java's and Rust's types, becomes a colon. */
void folded_put_frame(struct buffer *line, const char *name)
{
	size_t start = line->bytes.count;
	text_escape(line, name);
	for (size_t i = start; i < line->bytes.count; i++) {
		if (line->bytes.items[i] == ';')
			line->bytes.items[i] = ':';
	}
}

void folded_drop_frame(struct buffer *line)
{
	const uint8_t *last = memrchr(line->bytes.items, ';', line->bytes.count);
	line->bytes.count = (size_t)(last - line->bytes.items);
}

static struct error *put_stacks(const struct calltree *tree, const struct call_root *root,
				struct output *output)
{
	AUTO_BUFFER struct buffer line = { 0 };
	const char *comm = key_cell(tree->data, KEY_COMM, root->group.values[KEY_COMM]).text;
	folded_put_frame(&line, comm ? comm : UNKNOWN_NAME);

	for (struct call_walk walk = call_walk_start(tree, root); call_walk_next(&walk);) {
		TRY(buffer_check(&line));
		if (walk.is_leaving) {
			folded_drop_frame(&line);
			continue;
		}
		buffer_put_u8(&line, ';');
		folded_put_frame(&line, call_function(tree, walk.call)->label);
		if (walk.call->self.samples) {
			buffer_put(&output->pending, line.bytes.items, line.bytes.count);
			buffer_printf(&output->pending, " %" PRIu64 "\n", walk.call->self.samples);
			TRY(output_spill(output));
		}
	}
	return NULL;
}

struct error *export_folded(const struct export_job *job, struct output *output)
{
	CLEANUP(calltree_deinit) struct calltree tree = { 0 };
	TRY(calltree_build_by_label(&tree, job->data, &(struct key_list){ { KEY_COMM }, 1 }));
	if (!tree.roots.count)
		return NULL;

	event_id event = tree.roots.items[0].group.values[KEY_EVENT];
	if (tree.roots.items[tree.roots.count - 1].group.values[KEY_EVENT] != event)
		message("folded stacks hold one event, so these are of %s alone; "
			"choose another with event:NAME",
			key_cell(job->data, KEY_EVENT, event).label);
	FOR_EACH(root, &tree.roots) {
		if (root->group.values[KEY_EVENT] == event)
			TRY(put_stacks(&tree, root, output));
	}
	return NULL;
}
