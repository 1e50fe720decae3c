// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/views/keys.h"

#include "report/data/interpreted.h"
#include "report/data/wall_time.h"

static const char *const key_names[KEY_KINDS] = {
	[KEY_EVENT] = "event",
	[KEY_PID] = "pid",
	[KEY_TID] = "tid",
	[KEY_COMM] = "comm",
	[KEY_CPU] = "cpu",
	[KEY_CGROUP] = "cgroup",
	[KEY_STATE] = "state",
	[KEY_APPLICATION] = "application",
	[KEY_IMAGE] = "image",
	[KEY_SYMBOL] = "symbol",
	[KEY_FUNCTION] = "function",
	[KEY_LINE] = "line",
	[KEY_ADDRESS] = "address",
	[KEY_TIME] = "time",
	[KEY_CLOCK] = "clock",
	[KEY_SESSION] = "session",
	[KEY_USER] = "user",
	[KEY_PARENT_PID] = "parent_pid",
	[KEY_PARENT_COMM] = "parent_comm",
};

const char *key_word(enum key key)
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

/* `seconds` is what followed the colon, or NULL. */
static struct error *take_interval(struct selection *selection, enum key key, const char *seconds)
{
	uint64_t length = selection->interval ? selection->interval : SECOND;

	if (seconds)
		TRY(command_seconds("the interval in --by", seconds, 0.001, &length));

	/* A decimal fraction is not exact in binary. */
	selection->interval = (length + MICROSECOND / 2) / MICROSECOND * MICROSECOND;
	selection->shows_clock |= key == KEY_CLOCK;
	return NULL;
}

static struct error *take_key(struct key_list *list, char *item, struct selection *selection)
{
	const char *choices[KEY_KINDS + 1] = { [KEY_KINDS] = "parent" };
	const char *name = strsep(&item, ":");
	size_t index;

	memcpy(choices, key_names, sizeof(key_names));
	TRY(command_choice("--by", name + strspn(name, " "), choices, ARRAY_COUNT(choices),
			   &index));
	enum key key = (enum key)index;
	if (key_is_time(key))
		TRY(take_interval(selection, key, item));
	else if (item)
		return error_usage("only time and clock take an interval in --by, and %s does not",
				   choices[key]);

	selection->splits_sessions |= key == KEY_SESSION;
	if (key == KEY_KINDS)
		key_list_add(list, KEY_PARENT_PID);
	key_list_add(list, key == KEY_KINDS ? KEY_PARENT_COMM : key);
	return NULL;
}

struct error *key_list_parse(struct key_list *list, const char *text, struct selection *selection)
{
	AUTO_FREE char *copy = strdup(text);
	TRY_ALLOC(copy);

	for (char *rest = copy; rest;)
		TRY(take_key(list, strsep(&rest, ","), selection));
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
		[KEY_TIME] = site->second,
		[KEY_CLOCK] = site->second,
		[KEY_SESSION] = task->session,
		[KEY_USER] = task->user,
		[KEY_PARENT_PID] = task->parent_pid ? task->parent_pid : UINT32_MAX,
		[KEY_PARENT_COMM] = task->parent_comm,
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

static struct cell interval_cell(const struct interval *interval, enum key key)
{
	if (key == KEY_TIME)
		return (struct cell){ CELL_DECIMAL, .text = interval->seconds,
				      .label = interval->seconds };
	if (!*interval->utc.text)
		return (struct cell){ .kind = CELL_ABSENT };
	return (struct cell){ CELL_TEXT, .text = interval->utc.text,
			      .label = interval->local.text };
}

struct cell key_cell(const struct dataset *data, enum key key, uint32_t value)
{
	const struct profile *profile = &data->profile;

	switch (key) {
	case KEY_EVENT:
		return event_cell(profile, value);
	case KEY_COMM:
	case KEY_CGROUP:
	case KEY_SESSION:
	case KEY_USER:
	case KEY_PARENT_COMM:
		return text_cell(profile, value);
	case KEY_TIME:
	case KEY_CLOCK:
		return interval_cell(&data->intervals.items[value], key);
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
	if (key_is_time(key))
		return COMPARE(data->intervals.items[a].start, data->intervals.items[b].start);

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
