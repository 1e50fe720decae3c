// SPDX-License-Identifier: GPL-3.0-or-later
#include "libbase/command.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "libbase/clock.h"
#include "libbase/message.h"
#include "libbase/suggestions.h"
#include "libbase/text.h"

enum {
	KEY_HELP = 1 << 20,
	KEY_VERSION,
};

static const struct poptOption common_options[] = {
	{ "help", '?', POPT_ARG_NONE, NULL, KEY_HELP, "show this help", NULL },
	{ "usage", 0, POPT_ARG_NONE | POPT_ARGFLAG_DOC_HIDDEN, NULL, KEY_HELP, NULL, NULL },
	{ "version", 0, POPT_ARG_NONE, NULL, KEY_VERSION, "show the version", NULL },
	POPT_TABLEEND,
};

static bool is_table_end(const struct poptOption *option)
{
	return !option->longName && !option->shortName && !option->arg;
}

/* Appends "--name" and a NUL for each long option that --help shows. */
static void list_long_options(const struct poptOption *option, struct buffer *names)
{
	for (; !is_table_end(option); option++) {
		if ((option->argInfo & POPT_ARG_MASK) == POPT_ARG_INCLUDE_TABLE)
			list_long_options(option->arg, names);
		else if (option->longName && !(option->argInfo & POPT_ARGFLAG_DOC_HIDDEN))
			buffer_printf(names, "--%s%c", option->longName, '\0');
	}
}

static struct error *bad_option(const struct command *command, const struct poptOption *options,
				poptContext context, int code)
{
	const char *typed = poptBadOption(context, POPT_BADOPTION_NOALIAS);
	struct error *err = error_hint(error_usage("%s: %s", typed, poptStrerror(code)),
				       "'%s --help' lists the options", command->name);
	AUTO_FREE char *name = strndup(typed, strcspn(typed, "="));
	if (code != POPT_ERROR_BADOPT || !name || !text_starts_with(name, "--"))
		return err;

	AUTO_BUFFER struct buffer names = { 0 };
	list_long_options(options, &names);
	struct suggestions suggestions = { .wanted = name };
	for (const char *known = buffer_text(&names); *known; known += strlen(known) + 1)
		suggestions_add_candidate(&suggestions, known);
	return suggestions_add_hint(&suggestions, err);
}

static struct error *print_help(const struct command *command, const struct poptOption *options)
{
	AUTO_BUFFER struct buffer usage = { 0 };
	buffer_printf(&usage, "%s\n\n%s\n", command->operands, command->summary);

	/* popt takes the name in its usage line from argv[0]. */
	poptContext context =
		poptGetContext(NULL, 1, (const char *[]){ command->name, NULL }, options, 0);
	TRY_ALLOC(context);
	poptSetOtherOptionHelp(context, buffer_text(&usage));
	poptPrintHelp(context, stdout, 0);
	poptFreeContext(context);
	printf("\nExamples:\n%s", command->examples);
	return NULL;
}

static struct error *pass_option(const struct command *command, int key, void *settings,
				 struct command_line *line)
{
	TRY(vector_reserve(&line->arguments, 1));
	char *argument = poptGetOptArg(line->context);
	line->arguments.items[line->arguments.count++] = argument;
	return command->on_option(settings, key, argument);
}

struct error *command_parse(const struct command *command, int argc, const char **argv,
			    void *settings, struct command_line *line)
{
	static const char *const no_operands[] = { NULL };
	const struct poptOption options[] = {
		{ NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)command->options, 0, NULL, NULL },
		{ NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)common_options, 0, NULL, NULL },
		POPT_TABLEEND,
	};

	line->operands = no_operands;
	TRY(vector_reserve(&line->arguments, 1));

	/* When out of memory, popt silently drops operands and arguments. Only errno shows it. */
	errno = 0;
	line->context = poptGetContext(NULL, argc, argv, options,
				       command->wraps_command ? POPT_CONTEXT_POSIXMEHARDER : 0);
	TRY_ALLOC(line->context);

	for (int key; (key = poptGetNextOpt(line->context)) != -1 && errno != ENOMEM; errno = 0) {
		if (key < 0)
			return bad_option(command, options, line->context, key);
		line->help_shown = key == KEY_HELP || key == KEY_VERSION;
		if (key == KEY_HELP)
			return print_help(command, options);
		if (key == KEY_VERSION) {
			puts(PACKAGE_STRING);
			return NULL;
		}
		TRY(pass_option(command, key, settings, line));
	}
	if (errno == ENOMEM)
		return error_no_memory();

	const char **operands = poptGetArgs(line->context);
	if (operands)
		line->operands = operands;
	while (line->operands[line->operand_count])
		line->operand_count++;
	return NULL;
}

void command_line_deinit(struct command_line *line)
{
	FOR_EACH(argument, &line->arguments)
		free(*argument);
	vector_deinit(&line->arguments);
	poptFreeContext(line->context);
}

struct error *command_number(const char *option, const char *argument, uint64_t min, uint64_t max,
			     uint64_t *value)
{
	if (text_to_u64(argument, 0, value) && *value >= min && *value <= max)
		return NULL;
	return error_usage("%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
			   option, min, max, argument);
}

struct error *command_seconds(const char *option, const char *argument, double min,
			      uint64_t *nanoseconds)
{
	const double max = 1e9;
	double seconds;

	if (!text_to_double(argument, &seconds) || seconds < min || seconds > max)
		return error_usage("%s takes a number of seconds from %g up, such as 1.5, not '%s'",
				   option, min, argument);
	*nanoseconds = (uint64_t)(seconds * SECOND);
	return NULL;
}

struct error *command_choice(const char *option, const char *argument, const char *const *names,
			     size_t count, size_t *index)
{
	AUTO_BUFFER struct buffer choices = { 0 };
	struct suggestions suggestions = { .wanted = argument };

	for (size_t i = 0; i < count; i++) {
		if (strcasecmp(argument, names[i]) == 0) {
			*index = i;
			return NULL;
		}
		buffer_printf(&choices, "%s%s", i ? ", " : "", names[i]);
		suggestions_add_candidate(&suggestions, names[i]);
	}
	return suggestions_add_hint(&suggestions,
				    error_usage("%s does not take '%s'; the choices are %s", option,
						argument, buffer_text(&choices)));
}

struct error *command_next_choice(const char *option, const char **text, const char *const *names,
				  size_t count, size_t *index)
{
	*text += strspn(*text, " ");
	size_t length = strcspn(*text, ",");
	AUTO_FREE char *item = strndup(*text, length);
	TRY_ALLOC(item);
	*text += length;
	return command_choice(option, item, names, count, index);
}

enum exit_status command_finish(struct error *err)
{
	if ((fflush(stdout) == EOF || ferror(stdout)) && !err)
		err = error_errno(errno, "cannot write the output");
	if (!err)
		return STATUS_SUCCESS;

	/* The reader closed the pipe while SIGPIPE is ignored. Exit silently, as SIGPIPE would. */
	if (err->errnum == EPIPE) {
		error_destroy(err);
		return STATUS_FAILURE;
	}
	enum exit_status status = err->kind == ERROR_USAGE ? STATUS_USAGE : STATUS_FAILURE;
	message_error(err);
	return status;
}
