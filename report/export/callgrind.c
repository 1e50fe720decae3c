// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Callgrind's format: for each function, the costs of its lines and of the calls that they make.
 *
 * Readers take the sum of the calls to a function for its inclusive cost. So a sample is charged
 * only to the outermost call of each function in its stack, and a recursive call costs nothing.
 */
#include <ctype.h>
#include <inttypes.h>

#include "libbase/text.h"
#include "report/export/exporter.h"
#include "report/export/frame_lines.h"
#include "report/views/keys.h"

#define UNKNOWN_LOCATION "???"

/* An index among the functions, plus one. 0 means none. */
typedef uint32_t procedure_id;

/*
 * A synthetic caller for functions that are outermost in some stacks and called in others. Without
 * it, the calls to such a function would not add up to its inclusive cost.
 */
#define ROOT_NAME "[root]"
#define ROOT ((procedure_id)1)

/* A function as the format knows it, which includes its inlined copies. */
struct procedure {
	struct procedure_key {
		string_id file;
		string_id name;
	} key;
	string_id object;
	uint32_t line;
	bool is_called;
	size_t last_stack; /* the number of the last stack that it was seen in */
};

struct step {
	procedure_id procedure;
	uint32_t line;
};

struct line_cost {
	struct line_cost_key {
		struct step at;
		procedure_id callee; /* 0 for the line's own cost */
		event_id event;
	} key;
	struct weight weight;
	uint64_t calls; /* samples that contain the call; true call counts are unknown */
};

struct function_procedure {
	function_id function;
	procedure_id procedure;
};

/*
 * Callgrind's name compression has separate ids for each kind of name. A name is written in full
 * only on its first use.
 */
enum name_kind {
	NAME_OBJECT = 1 << 0,
	NAME_FILE = 1 << 1,
	NAME_FUNCTION = 1 << 2,
};

struct writer {
	struct dataset *data;
	struct buffer *out;
	struct string_pool strings;
	uint8_t *names_written; /* by string id: enum name_kind */
	TABLE(struct procedure_key, struct procedure) procedures;
	TABLE(function_id, struct function_procedure) functions;
	TABLE(struct line_cost_key, struct line_cost) costs;
	struct chain_span *frames; /* by frame id: a part of `steps`, or empty */
	VECTOR(struct step) steps;
	VECTOR(struct step) stack; /* innermost first */
	size_t stack_number;
	frame_lines lines;
	struct weight *columns; /* by event id: the line that is being summed */
};

static void writer_deinit(struct writer *writer)
{
	free(writer->columns);
	vector_deinit(&writer->lines);
	vector_deinit(&writer->stack);
	vector_deinit(&writer->steps);
	free(writer->frames);
	table_deinit(&writer->costs);
	table_deinit(&writer->functions);
	table_deinit(&writer->procedures);
	free(writer->names_written);
	string_pool_deinit(&writer->strings);
}

static struct procedure *procedure_of(const struct writer *writer, procedure_id id)
{
	return &writer->procedures.items[id - 1];
}

/*
 * callgrind_annotate identifies a function by file and name alone, so a function with the same file
 * and name in another object is renamed.
 */
static struct error *add_procedure(struct writer *writer, image_id image, const char *file,
				   const char *name, procedure_id *id)
{
	struct cell cell = key_cell(writer->data, KEY_IMAGE, image);
	struct procedure_key key;
	string_id object;
	TRY(string_pool_add(&writer->strings, cell.text ?: UNKNOWN_LOCATION, &object));
	TRY(string_pool_add(&writer->strings, *file ? file : UNKNOWN_LOCATION, &key.file));
	TRY(string_pool_add(&writer->strings, name, &key.name));

	struct procedure *procedure = table_find(&writer->procedures, &key);
	if (procedure && procedure->object != object) {
		AUTO_BUFFER struct buffer longer = { 0 };
		buffer_printf(&longer, "%s in %s", name, cell.label ?: UNKNOWN_LOCATION);
		TRY(string_pool_add(&writer->strings, buffer_text(&longer), &key.name));
		TRY(buffer_check(&longer));
	}
	procedure = table_intern(&writer->procedures, &key);
	TRY_ALLOC(procedure);
	procedure->object = object;
	*id = table_index(&writer->procedures, procedure) + 1;
	return NULL;
}

static struct error *find_procedure(struct writer *writer, const struct frame_line *line,
				    procedure_id *id)
{
	struct function_procedure *known = table_intern(&writer->functions, &line->function);
	TRY_ALLOC(known);

	if (!known->procedure) {
		const struct function *function =
			names_function(&writer->data->names, line->function);
		TRY(add_procedure(writer, function->key.image, line->file, function->label,
				  &known->procedure));
		procedure_of(writer, known->procedure)->line = line->function_line;
	}
	*id = known->procedure;
	return NULL;
}

/*
 * A line from another file is written as line 0, or callgrind_annotate would split the function in
 * two.
 */
static struct error *add_steps(struct writer *writer, frame_id frame)
{
	TRY(frame_lines_find(&writer->lines, &writer->data->names, frame));
	writer->frames[frame] =
		(struct chain_span){ (uint32_t)writer->steps.count, (uint32_t)writer->lines.count };

	FOR_EACH(line, &writer->lines) {
		struct step step = { 0 };
		TRY(find_procedure(writer, line, &step.procedure));
		string_id file = procedure_of(writer, step.procedure)->key.file;
		if (strcmp(line->file, string_pool_text(&writer->strings, file)) == 0)
			step.line = line->line;
		TRY(vector_push(&writer->steps, step));
	}
	return NULL;
}

static struct error *push_frame(struct writer *writer, frame_id frame)
{
	const struct chain_span *span = &writer->frames[frame];
	if (!span->count)
		TRY(add_steps(writer, frame));
	for (uint32_t i = 0; i < span->count; i++)
		TRY(vector_push(&writer->stack, writer->steps.items[span->first + i]));
	return NULL;
}

static struct error *charge(struct writer *writer, struct step at, procedure_id callee,
			    const struct profile_count *count)
{
	struct line_cost_key key = { at, callee, count->site.event };
	struct line_cost *cost = table_intern(&writer->costs, &key);
	TRY_ALLOC(cost);

	if (callee) {
		struct procedure *procedure = procedure_of(writer, callee);
		procedure->is_called |= at.procedure != ROOT;
		cost->calls += count->weight.samples;
		if (procedure->last_stack == writer->stack_number)
			return NULL;
		procedure->last_stack = writer->stack_number;
	}
	weight_add(&cost->weight, count->weight);
	return NULL;
}

static struct error *add_count(struct writer *writer, const struct profile_count *count)
{
	const struct profile_node *nodes = writer->data->profile.nodes.items;

	writer->stack_number++;
	for (node_id node = count->site.node; node; node = nodes[node].caller)
		TRY(push_frame(writer, nodes[node].frame));
	if (dataset_is_truncated(writer->data, &count->site))
		TRY(push_frame(writer, 0));

	struct step at = { .procedure = ROOT };
	while (writer->stack.count) {
		struct step next = writer->stack.items[--writer->stack.count];
		TRY(charge(writer, at, next.procedure, count));
		at = next;
	}
	return charge(writer, at, 0, count);
}

static void put_field(struct buffer *out, const char *field, const char *text)
{
	buffer_put_text(out, field);
	text_escape(out, text);
	buffer_put_u8(out, '\n');
}

static void put_column_name(struct buffer *out, const char *event, const char *suffix)
{
	buffer_put_u8(out, ' ');
	for (; *event; event++)
		buffer_put_u8(out, isalnum((unsigned char)*event) ? (uint8_t)*event : '_');
	buffer_put_text(out, suffix);
}

/* Ends a line with the columns, and resets them. */
static void put_columns(struct writer *writer)
{
	for (event_id event = 1; event < writer->data->profile.events.count; event++) {
		struct weight *weight = &writer->columns[event];
		if (writer->data->event_is_selected[event])
			buffer_printf(writer->out, " %" PRIu64 " %" PRIu64, weight->period,
				      weight->samples);
		*weight = (struct weight){ 0 };
	}
	buffer_put_u8(writer->out, '\n');
}

static struct error *put_header(struct writer *writer, const struct warnings *reported)
{
	const struct dataset *data = writer->data;
	struct buffer *out = writer->out;

	buffer_put_text(out, "# callgrind format\nversion: 1\ncreator: hotbin\n");
	if (dataset_run(data)->command)
		put_field(out, "cmd: ", profile_text(&data->profile, dataset_run(data)->command));

	CLEANUP(warnings_deinit) struct warnings warnings = { 0 };
	TRY(frame_lines_warnings(&warnings, reported, data));
	FOR_EACH(line, &warnings.lines.strings)
		put_field(out, "desc: Note: ", line->text);

	buffer_put_text(out, "positions: line\nevents:");
	for (event_id event = 1; event < data->profile.events.count; event++) {
		if (!data->event_is_selected[event])
			continue;
		const char *name = key_cell(data, KEY_EVENT, event).label;
		put_column_name(out, name, "");
		put_column_name(out, name, "_samples");
	}
	buffer_put_text(out, "\nsummary:");
	FOR_EACH(count, &data->counts)
		weight_add(&writer->columns[(*count)->site.event], (*count)->weight);
	put_columns(writer);
	return NULL;
}

static void put_name(struct writer *writer, const char *field, enum name_kind kind, string_id name)
{
	buffer_printf(writer->out, "%s=(%" PRIu32 ")", field, name);
	if (writer->names_written[name] & kind)
		buffer_put_u8(writer->out, '\n');
	else
		put_field(writer->out, " ", string_pool_text(&writer->strings, name));
	writer->names_written[name] |= (uint8_t)kind;
}

static void put_procedure(struct writer *writer, const struct procedure *procedure)
{
	buffer_put_u8(writer->out, '\n');
	put_name(writer, "ob", NAME_OBJECT, procedure->object);
	put_name(writer, "fl", NAME_FILE, procedure->key.file);
	put_name(writer, "fn", NAME_FUNCTION, procedure->key.name);
}

static void put_call(struct writer *writer, const struct line_cost_key *key, uint64_t calls)
{
	const struct procedure *caller = procedure_of(writer, key->at.procedure);
	const struct procedure *callee = procedure_of(writer, key->callee);

	if (callee->object != caller->object)
		put_name(writer, "cob", NAME_OBJECT, callee->object);
	if (callee->key.file != caller->key.file)
		put_name(writer, "cfi", NAME_FILE, callee->key.file);
	put_name(writer, "cfn", NAME_FUNCTION, callee->key.name);
	buffer_printf(writer->out, "calls=%" PRIu64 " %" PRIu32 "\n", calls, callee->line);
}

/* The costs of one line of the output, which differ in their event, compare as equal. */
static int compare_costs(const void *left, const void *right)
{
	const struct line_cost_key *a = left;
	const struct line_cost_key *b = right;

	if (a->at.procedure != b->at.procedure)
		return COMPARE(a->at.procedure, b->at.procedure);
	return a->at.line != b->at.line ? COMPARE(a->at.line, b->at.line)
					: COMPARE(a->callee, b->callee);
}

static struct error *put_costs(struct writer *writer, struct output *output)
{
	AUTO_VECTOR VECTOR(struct line_cost) costs = { 0 };
	FOR_EACH(cost, &writer->costs) {
		const struct line_cost_key *key = &cost->key;
		if (key->at.procedure != ROOT || !key->callee ||
		    procedure_of(writer, key->callee)->is_called)
			TRY(vector_push(&costs, *cost));
	}
	vector_sort(&costs, compare_costs);

	struct step current = { 0 };
	uint64_t calls = 0;
	FOR_EACH(cost, &costs) {
		writer->columns[cost->key.event] = cost->weight;
		calls += cost->calls;
		if (cost + 1 < costs.items + costs.count && compare_costs(cost, cost + 1) == 0)
			continue;

		struct step at = cost->key.at;
		if (at.procedure != current.procedure)
			put_procedure(writer, procedure_of(writer, at.procedure));
		/* callgrind_annotate shows a call only beside a line that has a cost, if only 0. */
		if (cost->key.callee &&
		    (at.procedure != current.procedure || at.line != current.line))
			buffer_printf(writer->out, "%" PRIu32 " 0\n", at.line);
		current = at;
		if (cost->key.callee)
			put_call(writer, &cost->key, calls);
		calls = 0;
		buffer_printf(writer->out, "%" PRIu32, at.line);
		put_columns(writer);
		TRY(output_flush_if_full(output));
	}
	return NULL;
}

static struct error *export_callgrind(const struct export_job *job, struct output *output)
{
	const struct profile *profile = &job->data->profile;
	CLEANUP(writer_deinit)
	struct writer writer = {
		.data = job->data,
		.out = &output->pending,
		.frames = calloc(profile->frames.count, sizeof(struct chain_span)),
		.columns = calloc(profile->events.count, sizeof(struct weight)),
	};
	TRY_ALLOC(writer.frames && writer.columns);

	procedure_id root;
	TRY(add_procedure(&writer, 0, "", ROOT_NAME, &root));
	FOR_EACH(count, &job->data->counts)
		TRY(add_count(&writer, *count));

	writer.names_written =
		calloc(string_pool_count(&writer.strings), sizeof(*writer.names_written));
	TRY_ALLOC(writer.names_written);
	TRY(put_header(&writer, job->warnings));
	return put_costs(&writer, output);
}

const struct exporter callgrind_exporter = {
	.write = export_callgrind,
	.scope = SCOPE_STACK,
};
