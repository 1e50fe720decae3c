// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/compare/diff_command.h"

#include <strings.h>

/* The latest argument of an option that applies to both sides. */
struct shared_value {
	int key;
	const char *argument;
	const struct arg_group *group;
};

/* Passes on to a command the options that concern one side. */
struct option_router {
	const struct diff_command *diff_command;
	const struct command *command;
	void *settings;
	const struct arg_group *group; /* the one being parsed */
	TABLE(int, struct shared_value) values;
};

static void option_router_deinit(struct option_router *router)
{
	table_deinit(&router->values);
}

/* Both arguments are known to be valid. */
static bool are_same_value(const struct poptOption *option, const char *a, const char *b)
{
	if (strcmp(option->argDescrip, "PERCENT") == 0)
		return COMPARE(strtod(a, NULL), strtod(b, NULL)) == 0;
	return (strcmp(option->argDescrip, "FILE") == 0 ? strcmp(a, b) : strcasecmp(a, b)) == 0;
}

static struct error *check_conflict(struct option_router *router, int key, const char *argument)
{
	const struct poptOption *option = option_with_key(router->command->options, key);
	struct shared_value *value = table_intern(&router->values, &key);
	TRY_ALLOC(value);

	if (value->group && value->group != router->group &&
	    !are_same_value(option, value->argument, argument))
		return error_hint(
			error_usage(
				"--%s applies to both sides, so it cannot be both '%s' and '%s'",
				option->longName, value->argument, argument),
			"give it once, outside the braces");
	value->argument = argument;
	value->group = router->group;
	return NULL;
}

static struct error *route_option(void *context, int key, const char *argument)
{
	struct option_router *router = context;
	const struct diff_command *diff_command = router->diff_command;
	bool is_per_side = selection_option_is_per_side(key);

	if (is_per_side && router->group == &diff_command->args.inside[!diff_command->side])
		return NULL;
	TRY(router->command->on_option(router->settings, key, argument));
	return argument && !is_per_side ? check_conflict(router, key, argument) : NULL;
}

static struct error *parse_group(struct option_router *router, const struct arg_group *group,
				 struct command_line *line)
{
	struct command routed = *router->command;

	routed.on_option = route_option;
	router->group = group;
	return command_parse(&routed, (int)group->options.count, group->options.items, router,
			     line);
}

struct error *diff_command_parse(struct diff_command *diff_command, const struct command *command,
				 int argc, const char **argv, void *settings,
				 struct command_line *line)
{
	TRY(diff_args_split(&diff_command->args, command->options, argc, argv));
	if (!diff_command_has_braces(diff_command))
		return command_parse(command, argc, argv, settings, line);

	CLEANUP(option_router_deinit)
	struct option_router router = { .diff_command = diff_command,
					.command = command,
					.settings = settings };
	TRY(parse_group(&router, &diff_command->args.outside, line));
	for (enum side side = 0; side < SIDES && !line->help_shown; side++) {
		TRY(parse_group(&router, &diff_command->args.inside[side],
				&diff_command->inner_lines[side]));
		line->help_shown = diff_command->inner_lines[side].help_shown;
	}
	return NULL;
}

struct error *diff_command_take_operands(const struct diff_command *diff_command,
					 struct selection *selection,
					 const struct command_line *line)
{
	if (!diff_command_has_braces(diff_command))
		return selection_take_operands(selection, line);

	selection->side_name = side_name(diff_command->side);
	FOR_EACH(operand, &diff_command->args.outside.operands)
		TRY(selection_take_specification(selection, *operand));
	FOR_EACH(operand, &diff_command->args.inside[diff_command->side].operands)
		TRY(selection_take_specification(selection, *operand));
	return NULL;
}

void diff_command_deinit(struct diff_command *diff_command)
{
	for (enum side side = 0; side < SIDES; side++)
		command_line_deinit(&diff_command->inner_lines[side]);
	diff_args_deinit(&diff_command->args);
}
