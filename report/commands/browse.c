// SPDX-License-Identifier: GPL-3.0-or-later
/* `hotbin browse`: the screen on stored sessions. */
#include "libbase/message.h"
#include "report/commands/commands.h"
#include "report/commands/screen_options.h"
#include "report/data/advice.h"
#include "report/data/load.h"
#include "report/screen/screen.h"

struct browse_options {
	struct command_line line;
	struct selection selection;
	struct screen_options screen;
};

static void browse_options_deinit(struct browse_options *options)
{
	screen_options_deinit(&options->screen);
	selection_deinit(&options->selection);
	command_line_deinit(&options->line);
}

static const struct poptOption option_table[] = {
	{ NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)screen_option_table, 0, NULL, NULL },
	{ NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)selection_options, 0, NULL, NULL },
	POPT_TABLEEND,
};

static struct error *on_option(void *settings, int key, const char *argument)
{
	struct browse_options *options = settings;

	return screen_options_have(key) ? screen_options_take(&options->screen, key, argument)
					: selection_take_option(&options->selection, key, argument);
}

static const struct command command = {
	.name = "hotbin browse",
	.operands = "[OPTION...] [SPECIFICATION...]",
	.summary =
		"Explore a session on the screen: functions, callers, the call tree, source and\n"
		"assembly. There, ? lists the keys.",
	.examples = "  hotbin browse\n"
		    "  hotbin browse comm:postgres --since 10m\n"
		    "  hotbin browse --show-frames 'py::*'\n",
	.options = option_table,
	.on_option = on_option,
};

static struct error *run(const struct browse_options *options)
{
	CLEANUP(screen_close) struct terminal_screen screen = SCREEN_NONE;
	TRY(screen_open(&screen));

	CLEANUP(dataset_deinit) struct dataset data = { 0 };
	TRY(dataset_load(&data, &options->selection));
	if (!data.totals.samples)
		return advice_explain_no_samples(&data);

	CLEANUP(browser_deinit) struct browser browser = screen_options_browser(&options->screen);
	TRY(browser_show(&browser, &data));
	return screen_run(&screen, &browser, NULL);
}

struct error *browse_command(int argc, const char **argv)
{
	CLEANUP(browse_options_deinit) struct browse_options options = { 0 };
	struct selection *selection = &options.selection;

	TRY(command_parse(&command, argc, argv, &options, &options.line));
	if (options.line.help_shown)
		return NULL;
	TRY(screen_options_finish(&options.screen, selection));
	TRY(selection_take_operands(selection, &options.line));
	TRY(screen_check_terminal("browse", "use 'hotbin report -l', 'hotbin report --tree' or "
					    "'hotbin annotate'"));

	AUTO_SANDBOX struct sandbox sandbox = screen_sandbox();
	selection->sandbox = &sandbox;
	return run(&options);
}
