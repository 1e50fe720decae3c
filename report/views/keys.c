// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/views/keys.h"

#include "report/data/interpreted.h"
#include "report/data/wall_time.h"

static const char *const key_names[KEY_KINDS] = {
	[KEY_EVENT] = "event",	     [KEY_PID] = "pid",
	[KEY_TID] = "tid",	     [KEY_COMM] = "comm",
	[KEY_CPU] = "cpu",	     [KEY_CGROUP] = "cgroup",
	[KEY_STATE] = "state",	     [KEY_APPLICATION] = "application",
	[KEY_IMAGE] = "image",	     [KEY_SYMBOL] = "symbol",
	[KEY_FUNCTION] = "function", [KEY_LINE] = "line",
	[KEY_ADDRESS] = "address",
};

const char *key_name(enum key key)
{
	return key_names[key];
}

bool key_list_has(const struct key_list *list, enum key key)
{
	for (size_t i = 0; i < list->count; i++) {
		if (list->items[i] == key)
			return true;
	}
	return false;
}

void key_list_add(struct key_list *list, enum key key)
{
	if (!key_list_has(list, key))
		list->items[list->count++] = key;
}

struct error *key_list_parse(struct key_list *list, const char *text)
{
	do {
		size_t index;
		TRY(command_next_choice("--by", &text, key_names, KEY_KINDS, &index));
		key_list_add(list, (enum key)index);
	} while (*text++);
	return NULL;
}

static struct error *key_value(struct dataset *data, enum key key, const struct sample_key *site,
			       uint32_t *value)
{
	const struct profile_task *task = &data->profile.tasks.items[site->task];
	frame_id leaf = data->profile.nodes.items[site->node].frame;

	if (key == KEY_SYMBOL)
		return names_resolve(&data->names, leaf, value);
	if (key == KEY_FUNCTION)
		return names_resolve_innermost(&data->names, leaf, value);
	if (key == KEY_LINE) {
		frame_id charged;
		TRY(interpreted_line_frame(data, site->node, &charged));
		return names_resolve_line(&data->names, charged, value);
	}

	const uint32_t values[KEY_KINDS] = {
		[KEY_EVENT] = site->event,
		[KEY_PID] = task->pid,
		[KEY_TID] = task->tid,
		[KEY_COMM] = task->comm,
		[KEY_CPU] = site->cpu,
		[KEY_CGROUP] = task->cgroup,
		[KEY_STATE] = site->state,
		[KEY_APPLICATION] = task->application,
		[KEY_IMAGE] = names_image(&data->names, leaf),
		[KEY_ADDRESS] = leaf,
	};
	*value = values[key];
	return NULL;
}

struct error *key_values(struct dataset *data, const struct key_list *keys,
			 const struct sample_key *site, uint32_t *values)
{
	values[KEY_EVENT] = site->event;
	FOR_EACH(key, keys)
		TRY(key_value(data, *key, site, &values[*key]));
	return NULL;
}

/* Like CPU_UNKNOWN, the kernel's pid and tid of a task that has already gone are all ones. */
static struct cell number_cell(uint32_t number)
{
	return (struct cell){ .kind = number == UINT32_MAX ? CELL_ABSENT : CELL_NUMBER,
			      .number = number };
}

static struct cell text_cell(const struct profile *profile, string_id id)
{
	const char *text = profile_text(profile, id);
	return id ? (struct cell){ .kind = CELL_TEXT, .text = text, .label = text }
		  : (struct cell){ .kind = CELL_ABSENT };
}

static struct cell event_cell(const struct profile *profile, event_id event)
{
	struct cell cell = text_cell(profile, profile->events.items[event].key.name);

	cell.label = cell.label ? cell.label : UNKNOWN_NAME;
	return cell;
}

struct cell state_cell(enum run_state state)
{
	const char *name = run_state_name(state);
	return (struct cell){ .kind = name ? CELL_TEXT : CELL_ABSENT,
			      .text = name,
			      .label = name ? name : "-" };
}

static struct cell path_cell(const struct names *names, string_id path)
{
	return (struct cell){ .kind = CELL_TEXT,
			      .text = names_path(names, path),
			      .label = names_path_label(names, path) };
}

static struct cell image_cell(const struct names *names, image_id image)
{
	if (!image)
		return (struct cell){ .kind = CELL_ABSENT };
	return (struct cell){
		.kind = CELL_TEXT,
		.text = names_path(names, names->profile->images.items[image].path),
		.label = names->images[image].label,
		.build = names->images[image].build,
		.owner = names->images[image].owner,
	};
}

static struct cell function_cell(const struct function *function)
{
	if (!function->raw_name)
		return (struct cell){ .kind = CELL_ABSENT, .label = function->label };
	return (struct cell){ .kind = CELL_TEXT,
			      .text = function->label,
			      .label = function->label,
			      .is_inlined = function->key.kind == FUNCTION_INLINED };
}

static struct cell line_cell(const struct source_line *line)
{
	if (!line->text)
		return (struct cell){ .kind = CELL_ABSENT, .label = "(no location information)" };
	return (struct cell){ .kind = CELL_TEXT,
			      .text = line->text,
			      .label = line->label,
			      .within = line->is_shared ? NULL : line->inlined };
}

struct cell key_cell(const struct dataset *data, enum key key, uint32_t value)
{
	const struct profile *profile = &data->profile;

	switch (key) {
	case KEY_EVENT:
		return event_cell(profile, value);
	case KEY_COMM:
	case KEY_CGROUP:
		return text_cell(profile, value);
	case KEY_STATE:
		return state_cell(value);
	case KEY_APPLICATION:
		return path_cell(&data->names, value);
	case KEY_IMAGE:
		return image_cell(&data->names, value);
	case KEY_SYMBOL:
	case KEY_FUNCTION:
		return function_cell(names_function(&data->names, value));
	case KEY_LINE:
		return line_cell(&data->names.source_lines.items[value]);
	case KEY_ADDRESS:
		return (struct cell){ .kind = CELL_ADDRESS,
				      .number = profile->frames.items[value].address.value };
	default:
		return number_cell(value);
	}
}

/* The frames of an interpreted function share an address, and differ in their lines. */
static int compare_frames(const struct profile *profile, frame_id a, frame_id b)
{
	const struct profile_frame *first = &profile->frames.items[a];
	const struct profile_frame *second = &profile->frames.items[b];

	if (first->address.value != second->address.value || !frame_is_interpreted(first) ||
	    !frame_is_interpreted(second))
		return COMPARE(first->address.value, second->address.value);
	return COMPARE(profile->sources.items[first->source].line,
		       profile->sources.items[second->source].line);
}

int key_compare(const struct dataset *data, enum key key, uint32_t a, uint32_t b)
{
	const struct names *names = &data->names;

	/* Fast paths for the keys of long lists, since a cell is expensive to build. */
	if (key == KEY_IMAGE && a && b)
		return strcmp(names->images[a].label, names->images[b].label);
	if (key_is_function(key))
		return strcmp(names_function(names, a)->label, names_function(names, b)->label);
	if (key == KEY_ADDRESS)
		return compare_frames(&data->profile, a, b);

	struct cell first = key_cell(data, key, a);
	struct cell second = key_cell(data, key, b);
	return first.label && second.label ? strcmp(first.label, second.label)
					   : COMPARE(first.number, second.number);
}

struct cell function_start_cell(const struct dataset *data, function_id id)
{
	const struct function *function = names_function(&data->names, id);
	return (struct cell){ .kind = function->has_start ? CELL_ADDRESS : CELL_ABSENT,
			      .number = function->key.start.value };
}

struct cell function_source_cell(const struct dataset *data, function_id id)
{
	struct cell cell = key_cell(data, KEY_LINE, names_function(&data->names, id)->source - 1);
	cell.within = NULL;
	return cell;
}
