// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/commands/screen_options.h"

#include "report/commands/arguments.h"

enum {
	OPTION_SYNTAX = 1 << 12,
	OPTION_SEARCH_DIRS,
	OPTION_BASE_DIRS,
};

const struct poptOption screen_option_table[] = {
	{ "syntax", 'M', POPT_ARG_STRING, NULL, OPTION_SYNTAX,
	  "of x86 assembly: att (the default) or intel", "SYNTAX" },
	{ "search-dirs", 0, POPT_ARG_STRING, NULL, OPTION_SEARCH_DIRS,
	  "where else to look for source files", "DIR,..." },
	{ "base-dirs", 0, POPT_ARG_STRING, NULL, OPTION_BASE_DIRS,
	  "prefixes of recorded paths that --search-dirs replace", "DIR,..." },
	POPT_TABLEEND,
};

void screen_options_deinit(struct screen_options *options)
{
	source_search_deinit(&options->search);
}

bool screen_options_have(int key)
{
	return key >= OPTION_SYNTAX && key <= OPTION_BASE_DIRS;
}

struct error *screen_options_take(struct screen_options *options, int key, const char *argument)
{
	if (key == OPTION_SYNTAX)
		return arguments_syntax(argument, &options->is_intel);
	if (key == OPTION_SEARCH_DIRS)
		return comma_list_parse(&options->search.directories, "--search-dirs", argument);
	return comma_list_parse(&options->search.bases, "--base-dirs", argument);
}

struct error *screen_options_finish(const struct screen_options *options,
				    struct selection *selection)
{
	TRY(source_search_check(&options->search));

	/* Inlined functions need slow debug data, so they are read only if a pattern may name one.
	 */
	selection->style.omits_inlines |=
		!selection_uses_stacks(selection) && !selection_filters_symbols(selection);
	selection->style.joins_loads = true;
	selection->style.shows_owners = true;
	selection->scope = SCOPE_STACK;
	return NULL;
}
