// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/count/option_table.h"

/* clang-format off */
const struct poptOption count_option_table[] = {
	{ "events", 'e', POPT_ARG_STRING, NULL, 'e',
	  "what to count (default: cycles, or cpu-clock without a PMU)", "SPEC[,SPEC...]" },
	{ "process-list", 'p', POPT_ARG_STRING, NULL, 'p',
	  "count in running processes, with their threads and children", "PID[,PID...]" },
	{ "pid", 0, POPT_ARG_STRING, NULL, 'p', "the same", "PID[,PID...]" },
	{ "thread-list", 'r', POPT_ARG_STRING, NULL, 'r',
	  "count in these running threads alone", "TID[,TID...]" },
	{ "comm", 0, POPT_ARG_STRING, NULL, COUNT_KEY_COMM,
	  "count in the running processes of this name, as with --pid", "GLOB" },
	{ "user", 0, POPT_ARG_STRING, NULL, COUNT_KEY_USER,
	  "count in this user's running processes, as with --pid", "NAME" },
	{ "system-wide", 's', POPT_ARG_NONE, NULL, 's',
	  "count everything, for as long as the command runs if there is one", NULL },
	{ "cpu-list", 'C', POPT_ARG_STRING, NULL, 'C', "count everything on these CPUs", "0,2-3" },
	{ "separate-thread", 't', POPT_ARG_NONE, NULL, 't', "show each thread of -p or -r", NULL },
	{ "separate-cpu", 'c', POPT_ARG_NONE, NULL, 'c', "show each CPU of -s or -C", NULL },
	{ "time-interval", 'i', POPT_ARG_STRING, NULL, 'i',
	  "print the counts of each MS milliseconds, and stop after N", "MS[:N]" },
	{ "duration", 0, POPT_ARG_STRING, NULL, COUNT_KEY_DURATION, "stop after this time",
	  "SECONDS" },
	{ "format", 0, POPT_ARG_STRING, NULL, COUNT_KEY_FORMAT,
	  "how to print the counts (default: text)", "text|brief|json" },
	{ "brief-format", 'b', POPT_ARG_NONE, NULL, 'b', "the same as --format=brief", NULL },
	{ "json", 0, POPT_ARG_NONE, NULL, COUNT_KEY_JSON, "the same as --format=json", NULL },
	{ "output-file", 'f', POPT_ARG_STRING, NULL, 'f', "write to this file", "FILE" },
	{ "verbose", 'V', POPT_ARG_NONE, NULL, 'V', "say when counting has begun", NULL },
	POPT_TABLEEND,
};
/* clang-format on */
