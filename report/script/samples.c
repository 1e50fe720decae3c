// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/script/samples.h"

#include <inttypes.h>

#include "libbase/text.h"
#include "report/formats/text_parts.h"
#include "report/script/frames.h"
#include "report/script/trace_cursor.h"

enum {
	COMM_WIDTH = 16,
	CPU_WIDTH = 3,
	SECONDS_WIDTH = 5,
	FRACTION_WIDTH = 6,
	PERIOD_WIDTH = 10,
};

struct cached_text {
	const char *text; /* NULL until it is formatted */
	size_t length;
};

/* Each task, event and frame is formatted once, so that a sample costs little more than copying. */
struct sample_printer {
	struct dataset *data;
	const struct script_fields *fields;
	bool shows_stacks;
	size_t event_width;
	struct buffer scratch;
	struct string_pool texts;
	struct cached_text *task_texts; /* these three by id */
	struct cached_text *event_texts;
	struct cached_text *frame_texts;
};

static void printer_deinit(struct sample_printer *printer)
{
	free(printer->frame_texts);
	free(printer->event_texts);
	free(printer->task_texts);
	string_pool_deinit(&printer->texts);
	buffer_deinit(&printer->scratch);
}

static void put_aligned(struct buffer *out, struct buffer *text, size_t width)
{
	buffer_printf(out, "%*s", (int)width, buffer_text(text));
	out->failed |= text->failed;
}

static void put_comm(struct sample_printer *printer, const struct profile_task *task)
{
	const char *comm = profile_text(&printer->data->profile, task->comm);
	AUTO_BUFFER struct buffer text = { 0 };

	/* Readers would take the line for a comment or for a frame. */
	if (*comm == '#' || *comm == ' ')
		buffer_printf(&text, "\\x%02x", (unsigned)*comm++);
	else if (!*comm)
		buffer_printf(&text, ":%" PRId32, (int32_t)task->tid);
	text_escape(&text, comm);
	put_aligned(&printer->scratch, &text, printer->shows_stacks ? 0 : COMM_WIDTH);
	buffer_put_u8(&printer->scratch, ' ');
}

static struct error *format_task(struct sample_printer *printer, task_id id)
{
	const struct profile_task *task = &printer->data->profile.tasks.items[id];
	const bool *has = printer->fields->has;
	int32_t pid = (int32_t)task->pid;
	int32_t tid = (int32_t)task->tid;

	if (has[SCRIPT_COMM])
		put_comm(printer, task);
	if (has[SCRIPT_PID] && has[SCRIPT_TID])
		buffer_printf(&printer->scratch, "%5" PRId32 "/%-5" PRId32 " ", pid, tid);
	else if (has[SCRIPT_PID] || has[SCRIPT_TID])
		buffer_printf(&printer->scratch, "%5" PRId32 " ", has[SCRIPT_PID] ? pid : tid);
	return NULL;
}

static struct error *format_event(struct sample_printer *printer, event_id id)
{
	const struct profile *profile = &printer->data->profile;
	AUTO_BUFFER struct buffer text = { 0 };

	text_escape(&text, profile_text(profile, profile->events.items[id].key.name));
	put_aligned(&printer->scratch, &text, printer->event_width);
	buffer_put_text(&printer->scratch, ": ");
	return NULL;
}

static struct error *format_frame(struct sample_printer *printer, frame_id id)
{
	struct names *names = &printer->data->names;
	return printer->shows_stacks
		       ? script_put_stack_frame(&printer->scratch, names, printer->fields, id)
		       : script_put_lone_frame(&printer->scratch, names, printer->fields, id);
}

static struct error *put_cached(struct sample_printer *printer, struct cached_text *texts,
				uint32_t id,
				struct error *(*format)(struct sample_printer *, uint32_t),
				struct buffer *out)
{
	struct buffer *scratch = &printer->scratch;
	if (!texts[id].text) {
		buffer_clear(scratch);
		TRY(format(printer, id));
		const char *text = buffer_text(scratch);
		TRY(buffer_check(scratch));
		string_id kept;
		TRY(string_pool_add(&printer->texts, text, &kept));
		texts[id] = (struct cached_text){ string_pool_text(&printer->texts, kept),
						  scratch->bytes.count };
	}
	buffer_put(out, texts[id].text, texts[id].length);
	return NULL;
}

static void put_numbers(const bool *has, const struct profile_sample *sample, struct buffer *out)
{
	if (has[SCRIPT_CPU] && sample->site.cpu == CPU_UNKNOWN) {
		buffer_put_text(out, "[-01] ");
	} else if (has[SCRIPT_CPU]) {
		buffer_put_u8(out, '[');
		put_number(out, sample->site.cpu, CPU_WIDTH, '0');
		buffer_put_text(out, "] ");
	}
	if (has[SCRIPT_TIME]) {
		uint64_t time = sample->time / MICROSECOND;
		put_number(out, time / MICROSECONDS_PER_SECOND, SECONDS_WIDTH, ' ');
		buffer_put_u8(out, '.');
		put_number(out, time % MICROSECONDS_PER_SECOND, FRACTION_WIDTH, '0');
		buffer_put_text(out, ": ");
	}
	if (has[SCRIPT_PERIOD]) {
		put_number(out, sample->period, PERIOD_WIDTH, ' ');
		buffer_put_u8(out, ' ');
	}
}

static struct error *put_code(struct sample_printer *printer, node_id leaf, struct buffer *out)
{
	const struct profile_node *nodes = printer->data->profile.nodes.items;
	if (!printer->shows_stacks)
		return put_cached(printer, printer->frame_texts, nodes[leaf].frame, format_frame,
				  out);

	buffer_put_u8(out, '\n');
	for (node_id node = leaf; node; node = nodes[node].caller)
		TRY(put_cached(printer, printer->frame_texts, nodes[node].frame, format_frame,
			       out));
	return NULL;
}

static struct error *put_sample(struct sample_printer *printer, const struct profile_sample *sample,
				struct buffer *out)
{
	TRY(put_cached(printer, printer->task_texts, sample->site.task, format_task, out));
	put_numbers(printer->fields->has, sample, out);
	if (printer->fields->has[SCRIPT_EVENT])
		TRY(put_cached(printer, printer->event_texts, sample->site.event, format_event,
			       out));
	if (printer->fields->has[SCRIPT_STATE])
		buffer_printf(out, "%s ", state_cell(sample->site.state).label);
	if (script_fields_show_code(printer->fields))
		TRY(put_code(printer, sample->site.node, out));
	buffer_put_u8(out, '\n');
	return NULL;
}

struct error *script_write_samples(struct dataset *data, const struct script_fields *fields,
				   struct output *output)
{
	const struct profile *profile = &data->profile;
	CLEANUP(printer_deinit)
	struct sample_printer printer = {
		.data = data,
		.fields = fields,
		.shows_stacks = dataset_has_stacks(data) && script_fields_show_code(fields),
		.task_texts = calloc(profile->tasks.count, sizeof(struct cached_text)),
		.event_texts = calloc(profile->events.count, sizeof(struct cached_text)),
		.frame_texts = calloc(profile->frames.count, sizeof(struct cached_text)),
	};
	TRY_ALLOC(printer.task_texts && printer.event_texts && printer.frame_texts);
	FOR_EACH_DEFINED(event, &profile->events)
		printer.event_width = MAX(printer.event_width,
					  string_pool_length(&profile->strings, event->key.name));

	CLEANUP(trace_cursor_deinit) struct trace_cursor cursor = { .profile = profile };
	while (!trace_cursor_is_done(&cursor)) {
		struct profile_sample sample;
		TRY(trace_cursor_next(&cursor, &sample));
		TRY(put_sample(&printer, &sample, &output->pending));
		TRY(output_flush_if_full(output));
	}
	return NULL;
}
