// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * hotbin: finds the program that implements the subcommand, and execs it. The collector's
 * environment, signal dispositions and descriptors are left untouched, because the profiled command
 * inherits them.
 */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "cli/oprofile.h"
#include "libbase/command.h"
#include "libbase/message.h"
#include "libbase/suggestions.h"
#include "libbase/text.h"

#define COLLECTOR "hotbin-collect"
#define REPORTER "hotbin-report"

static const struct subcommand {
	const char *name;
	const char *program;
	int failure_status;
	const char *summary;
} subcommands[] = {
	{ "record", COLLECTOR, STATUS_WRAPPER_FAILED, "sample a command and all that it starts" },
	{ "count", COLLECTOR, STATUS_WRAPPER_FAILED, "count events without sampling" },
	{ "top", REPORTER, STATUS_FAILURE, "show what is running now, on a live screen" },
	{ "browse", REPORTER, STATUS_FAILURE, "explore a session on that screen" },
	{ "report", REPORTER, STATUS_FAILURE, "show where the samples fell" },
	{ "annotate", REPORTER, STATUS_FAILURE, "show source or assembly with counts" },
	{ "script", REPORTER, STATUS_FAILURE, "print each sample, in time order" },
	{ "export", REPORTER, STATUS_FAILURE, "write a session in another tool's format" },
	{ "merge", REPORTER, STATUS_FAILURE, "add sessions together" },
	{ "archive", REPORTER, STATUS_FAILURE, "pack sessions with their binaries" },
	{ "import", COLLECTOR, STATUS_FAILURE, "turn a recording of perf's into a session" },
	{ "list", COLLECTOR, STATUS_FAILURE, "list events, and say which ones open here" },
};

/* What a user of perf may type, and the command that does the same here. */
static const struct {
	const char *word;
	const char *hint;
} perf_habits[] = {
	{ "stat", "to count events as 'perf stat' does, use 'hotbin count COMMAND'" },
	{ "diff", "to compare two sessions, use 'hotbin report -l { session:previous } { }'" },
	{ "flamegraph", "after 'hotbin record -g', use 'hotbin export --format=html -o FILE'" },
	{ "evlist", "to see a session's events, use 'hotbin report --by event'" },
	{ "data", "'hotbin export' writes other formats, and 'hotbin import' reads perf.data" },
	{ "inject", "'hotbin record --jit' names generated code, with no further step" },
	{ "sched", "to see where threads wait, use 'hotbin record --wall COMMAND'" },
	{ "version", "use 'hotbin --version'" },
};

static void print_help(FILE *out)
{
	fputs("Usage: hotbin COMMAND [OPTION...] [ARGUMENT...]\n\n"
	      "A sampling profiler for Linux.\n\n"
	      "Commands:\n",
	      out);
	for (size_t i = 0; i < ARRAY_COUNT(subcommands); i++)
		fprintf(out, "  %-10s %s\n", subcommands[i].name, subcommands[i].summary);
	fputs("  help       show this help, or a command's\n\n"
	      "Options, before the command:\n"
	      "  --no-pager  write straight to the terminal\n"
	      "  --help      show this help\n"
	      "  --version   show the version\n\n"
	      "Examples:\n"
	      "  hotbin record make -j2\n"
	      "  hotbin report -l\n"
	      "  hotbin help record\n",
	      out);
}

static const struct subcommand *find_subcommand(const char *name)
{
	for (size_t i = 0; i < ARRAY_COUNT(subcommands); i++) {
		if (strcmp(name, subcommands[i].name) == 0)
			return &subcommands[i];
	}
	return NULL;
}

static struct error *unknown_word(const char *word)
{
	for (size_t i = 0; i < ARRAY_COUNT(perf_habits); i++) {
		if (strcmp(word, perf_habits[i].word) == 0)
			return error_hint(error_usage("unknown command '%s'", word), "%s",
					  perf_habits[i].hint);
	}

	struct suggestions suggestions = { .wanted = word };
	for (size_t i = 0; i < ARRAY_COUNT(subcommands); i++)
		suggestions_add_candidate(&suggestions, subcommands[i].name);
	suggestions_add_candidate(&suggestions, *word == '-' ? "--help" : "help");
	suggestions_add_candidate(&suggestions, "--version");
	suggestions_add_candidate(&suggestions, "--no-pager");

	struct error *err = *word == '-'
				    ? error_usage("unknown option '%s' before the command", word)
				    : error_usage("unknown command '%s'", word);
	return suggestions_add_hint(&suggestions,
				    error_hint(err, "'hotbin --help' lists the commands"));
}

/* The directory that really holds this program, whatever link it was started through. Free it. */
static char *own_directory(void)
{
	char *path = realpath("/proc/self/exe", NULL);
	if (!path) /* NOLINTNEXTLINE(performance-no-int-to-ptr): the auxv entry is a pointer */
		path = realpath((const char *)getauxval(AT_EXECFN), NULL);
	if (path)
		path[text_base_name(path) - path - 1] = '\0';
	return path;
}

/* Appends the relative path from bindir to pkglibexecdir, so that an installation can be moved. */
static void append_relative_libexec(struct buffer *path)
{
	static const char from[] = BINDIR "/";
	static const char to[] = PKGLIBEXECDIR "/";

	size_t shared = 0;
	for (size_t i = 0; from[i] && from[i] == to[i]; i++) {
		if (from[i] == '/')
			shared = i + 1;
	}
	for (size_t i = MAX(shared, 1); from[i]; i++) {
		if (from[i] == '/' && from[i - 1] != '/')
			buffer_put_text(path, "../");
	}
	buffer_put_text(path, &to[shared]);
}

/* Returns only on failure. May overwrite argv[0] with the program's path. */
static struct error *exec_subcommand(const char *program, char **argv)
{
	AUTO_FREE char *directory = own_directory();
	if (!directory)
		return error_errno(errno, "cannot find hotbin's own directory");

	/* Under one of OProfile's names, argv[0] stays, so that messages name those tools. */
	bool keeps_name = oprofile_find(text_base_name(argv[0])) != NULL;
	enum {
		BUILT,
		MOVED,
		INSTALLED,
		LAYOUTS
	};
	for (int layout = BUILT; layout < LAYOUTS; layout++) {
		AUTO_BUFFER struct buffer path = { 0 };
		buffer_printf(&path, "%s/", layout == INSTALLED ? PKGLIBEXECDIR : directory);
		if (layout == MOVED)
			append_relative_libexec(&path);
		buffer_put_text(&path, program);
		char *file = buffer_text(&path);
		TRY(buffer_check(&path));
		if (!keeps_name)
			argv[0] = file;

		execv(file, argv);
		if (errno != ENOENT && errno != ENOTDIR)
			return error_errno(errno, "cannot run %s", file);
	}
	return error_hint(
		error_new("cannot find %s in %s or %s", program, directory, PKGLIBEXECDIR),
		"run 'make install' rather than copying hotbin alone, or link to it");
}

/* Only the reporter pages, and it runs no command that would inherit the variable. */
static struct error *disable_pager(const struct subcommand *subcommand)
{
	if (strcmp(subcommand->program, REPORTER) == 0 && setenv("HOTBIN_PAGER", "", true) != 0)
		return error_no_memory();
	return NULL;
}

/* argv[1] is the subcommand. */
static int dispatch(char **argv, bool may_page)
{
	const struct subcommand *subcommand = find_subcommand(argv[1]);
	if (!subcommand) {
		message_error(unknown_word(argv[1]));
		return STATUS_USAGE;
	}
	struct error *err = may_page ? NULL : disable_pager(subcommand);
	message_error(err ? err : exec_subcommand(subcommand->program, argv));
	return subcommand->failure_status;
}

static int dispatch_as(const struct oprofile_tool *tool, char **argv)
{
	CLEANUP(translation_deinit) struct translation translation = { 0 };
	struct error *err = oprofile_translate(tool, argv, &translation);
	if (!err)
		return dispatch((char **)translation.words.items, false);

	return (int)command_finish(err);
}

static bool asks_for_help(const char *word)
{
	return strcmp(word, "help") == 0 || strcmp(word, "--help") == 0 ||
	       strcmp(word, "-h") == 0 || strcmp(word, "-?") == 0;
}

int main(int argc, char **argv)
{
	const struct oprofile_tool *tool = argc ? oprofile_find(text_base_name(argv[0])) : NULL;
	if (tool)
		return dispatch_as(tool, argv);

	bool may_page = true;
	for (; argc > 1 && strcmp(argv[1], "--no-pager") == 0; argc--, argv++)
		may_page = false;
	if (argc < 2) {
		print_help(stderr);
		return STATUS_USAGE;
	}
	if (strcmp(argv[1], "--version") == 0)
		puts(PACKAGE_STRING);
	else if (!asks_for_help(argv[1]))
		return dispatch(argv, may_page);
	else if (argc > 2 && !asks_for_help(argv[2]))
		return dispatch((char *[]){ argv[0], argv[2], "--help", NULL }, may_page);
	else
		print_help(stdout);

	return (int)command_finish(NULL);
}
