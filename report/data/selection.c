// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/data/selection.h"

#include <errno.h>
#include <sys/stat.h>

#include "libbase/message.h"
#include "libsession/directory.h"

enum {
	OPTION_SESSION_DIR = 1 << 16,
	OPTION_INCLUDE_SYMBOLS,
	OPTION_EXCLUDE_SYMBOLS,
	OPTION_FOCUS,
	OPTION_SHOW_FRAMES,
	OPTION_HIDE_FRAMES,
	OPTION_DEMANGLE,
	OPTION_LONG_FILENAMES,
	OPTION_NO_INLINE,
	OPTION_EXCLUDE_DEPENDENT,
	OPTION_IMAGE_PATH,
	OPTION_ROOT,
	OPTION_TIME,
	OPTION_SINCE,
	OPTION_UNTIL,
	OPTION_AS_OPROFILE,
};

const struct poptOption selection_options[] = {
	{ "session-dir", 0, POPT_ARG_STRING, NULL, OPTION_SESSION_DIR,
	  "where the sessions are (default: " SESSION_DEFAULT_DIRECTORY ")", "DIR" },
	{ "include-symbols", 'i', POPT_ARG_STRING, NULL, OPTION_INCLUDE_SYMBOLS,
	  "keep only these functions; globs work", "NAME,..." },
	{ "exclude-symbols", 'e', POPT_ARG_STRING, NULL, OPTION_EXCLUDE_SYMBOLS,
	  "leave out these functions; globs work", "NAME,..." },
	{ "focus", 0, POPT_ARG_STRING, NULL, OPTION_FOCUS,
	  "keep only the stacks that pass through these functions", "GLOB,..." },
	{ "show-frames", 0, POPT_ARG_STRING, NULL, OPTION_SHOW_FRAMES,
	  "drop all other frames; their samples go to the nearest caller that is kept",
	  "GLOB,..." },
	{ "hide-frames", 0, POPT_ARG_STRING, NULL, OPTION_HIDE_FRAMES,
	  "drop these frames; their samples go to the nearest caller that is kept", "GLOB,..." },
	{ "exclude-dependent", 'x', POPT_ARG_NONE, NULL, OPTION_EXCLUDE_DEPENDENT,
	  "leave out the libraries and kernel code that applications ran", NULL },
	{ "time", 0, POPT_ARG_STRING, NULL, OPTION_TIME,
	  "keep only the samples of these seconds; with a +, counted from the first sample",
	  "FROM-TO" },
	{ "since", 0, POPT_ARG_STRING, NULL, OPTION_SINCE,
	  "keep the samples from this time or age on, in all rotated sessions: 14:05, 40s, 10m",
	  "WHEN" },
	{ "until", 0, POPT_ARG_STRING, NULL, OPTION_UNTIL, "likewise, up to this time or age",
	  "WHEN" },
	{ "image-path", 'p', POPT_ARG_STRING, NULL, OPTION_IMAGE_PATH,
	  "also look for binaries and debug files in and below these directories", "DIR,..." },
	{ "root", 'R', POPT_ARG_STRING, NULL, OPTION_ROOT,
	  "look for binaries, debug files and sources in this copy of a file system first", "DIR" },
	{ "demangle", 'D', POPT_ARG_STRING, NULL, OPTION_DEMANGLE,
	  "none, normal (the default), or smart to shorten the C++ library's types", "STYLE" },
	{ "long-filenames", 'f', POPT_ARG_NONE, NULL, OPTION_LONG_FILENAMES, "show whole paths",
	  NULL },
	{ "no-inline", 0, POPT_ARG_NONE, NULL, OPTION_NO_INLINE,
	  "leave inlined functions out of stacks", NULL },
	{ "as-oprofile", 0, POPT_ARG_NONE | POPT_ARGFLAG_DOC_HIDDEN, NULL, OPTION_AS_OPROFILE, NULL,
	  NULL },
	POPT_TABLEEND,
};

void selection_deinit(struct selection *selection)
{
	for (size_t kind = 0; kind < SPEC_KINDS; kind++)
		string_pool_deinit(&selection->specifications[kind].words);
	free(TAKE(selection->archived_sessions));
	string_pool_deinit(&selection->image_path.words);
	string_pool_deinit(&selection->included_symbols.words);
	string_pool_deinit(&selection->excluded_symbols.words);
	string_pool_deinit(&selection->focus.words);
	string_pool_deinit(&selection->shown_frames.words);
	string_pool_deinit(&selection->hidden_frames.words);
}

static struct error *parse_demangling(const char *argument, enum demangling *demangling)
{
	static const char *const names[] = {
		[DEMANGLE_NORMAL] = "normal",
		[DEMANGLE_NONE] = "none",
		[DEMANGLE_SMART] = "smart",
	};
	size_t index;
	TRY(command_choice("--demangle", argument, names, ARRAY_COUNT(names), &index));
	*demangling = (enum demangling)index;
	return NULL;
}

static struct error *check_directory(const char *option, const char *path)
{
	struct stat status;
	int problem = stat(path, &status) < 0 ? errno : S_ISDIR(status.st_mode) ? 0 : ENOTDIR;
	return problem ? error_errno(problem, "cannot search '%s' for %s", path, option) : NULL;
}

static struct error *take_image_path(struct selection *selection, const char *argument)
{
	struct string_pool *directories = &selection->image_path.words;
	string_id first_new = string_pool_count(directories);

	TRY(comma_list_parse(directories, "--image-path", argument));
	for (string_id id = first_new; id < string_pool_count(directories); id++) {
		struct error *err =
			check_directory("--image-path", string_pool_text(directories, id));
		if (err && !selection->acts_as_oprofile)
			return err;
		message_error(err);
	}
	return NULL;
}

static struct error *take_frames(struct word_list *patterns, const char *option,
				 const char *argument)
{
	static const char *const labels[] = { TRUNCATED_NAME, NO_STACK_NAME, HIDDEN_NAME };

	TRY(comma_list_parse(&patterns->words, option, argument));
	FOR_EACH(pattern, &patterns->words.strings) {
		for (size_t i = 0; i < ARRAY_COUNT(labels); i++) {
			if (strcmp(pattern->text, labels[i]) == 0)
				return error_hint(
					error_usage("%s does not apply to %s, which stands for "
						    "missing frames and is always shown",
						    option, labels[i]),
					"--exclude-symbols can leave its samples out");
		}
	}
	return NULL;
}

struct error *selection_take_option(struct selection *selection, int key, const char *argument)
{
	switch (key) {
	case OPTION_SESSION_DIR:
		selection->directory = argument;
		return *argument ? NULL : error_usage("--session-dir needs a directory");
	case OPTION_INCLUDE_SYMBOLS:
		return comma_list_parse(&selection->included_symbols.words, "--include-symbols",
					argument);
	case OPTION_EXCLUDE_SYMBOLS:
		return comma_list_parse(&selection->excluded_symbols.words, "--exclude-symbols",
					argument);
	case OPTION_FOCUS:
		return comma_list_parse(&selection->focus.words, "--focus", argument);
	case OPTION_SHOW_FRAMES:
		return take_frames(&selection->shown_frames, "--show-frames", argument);
	case OPTION_HIDE_FRAMES:
		return take_frames(&selection->hidden_frames, "--hide-frames", argument);
	case OPTION_EXCLUDE_DEPENDENT:
		selection->excludes_dependents = true;
		return NULL;
	case OPTION_TIME:
		return time_range_parse(&selection->time, argument);
	case OPTION_SINCE:
	case OPTION_UNTIL:
		*(key == OPTION_SINCE ? &selection->wall.since_text : &selection->wall.until_text) =
			argument;
		return wall_range_resolve(&selection->wall, clock_now(CLOCK_REALTIME));
	case OPTION_IMAGE_PATH:
		return take_image_path(selection, argument);
	case OPTION_ROOT:
		selection->root = argument;
		return check_directory("--root", argument);
	case OPTION_DEMANGLE:
		return parse_demangling(argument, &selection->style.demangling);
	case OPTION_LONG_FILENAMES:
		selection->style.long_paths = true;
		return NULL;
	case OPTION_NO_INLINE:
		selection->style.omits_inlines = true;
		return NULL;
	case OPTION_AS_OPROFILE:
		selection->acts_as_oprofile = true;
		return NULL;
	default:
		abort();
	}
}

bool selection_option_is_per_side(int key)
{
	switch (key) {
	case OPTION_SESSION_DIR:
	case OPTION_INCLUDE_SYMBOLS:
	case OPTION_EXCLUDE_SYMBOLS:
	case OPTION_FOCUS:
	case OPTION_SHOW_FRAMES:
	case OPTION_HIDE_FRAMES:
	case OPTION_EXCLUDE_DEPENDENT:
	case OPTION_TIME:
	case OPTION_SINCE:
	case OPTION_UNTIL:
	case OPTION_IMAGE_PATH:
	case OPTION_ROOT:
		return true;
	default:
		return false;
	}
}

void selection_warn(const struct selection *selection, struct error *err)
{
	message_error(selection->side_name ? error_context(err, "%s", selection->side_name) : err);
}

const char *selection_directory(const struct selection *selection)
{
	if (selection->archived_sessions)
		return selection->archived_sessions;
	return selection->directory ? selection->directory : SESSION_DEFAULT_DIRECTORY;
}

bool selection_uses_times(const struct selection *selection)
{
	return selection->time.text || wall_range_is_given(&selection->wall) || selection->interval;
}

bool selection_filters_frames(const struct selection *selection)
{
	return word_list_count(&selection->shown_frames) ||
	       word_list_count(&selection->hidden_frames);
}

bool selection_uses_stacks(const struct selection *selection)
{
	return selection->scope != SCOPE_LEAF || word_list_count(&selection->focus) ||
	       selection_filters_frames(selection);
}

bool selection_filters_symbols(const struct selection *selection)
{
	return word_list_count(&selection->included_symbols) ||
	       word_list_count(&selection->excluded_symbols);
}

bool selection_matches_function(const struct selection *selection, const struct function *function)
{
	if (word_list_matches_function(&selection->excluded_symbols, function))
		return false;
	return !word_list_count(&selection->included_symbols) ||
	       word_list_matches_function(&selection->included_symbols, function);
}
