// SPDX-License-Identifier: GPL-3.0-or-later
/* hotbin-report: the subcommands that read sessions. `hotbin` runs it, naming one. */
#include <malloc.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "libbase/broker.h"
#include "libbase/command.h"
#include "report/commands/commands.h"

static const struct {
	const char *name;
	struct error *(*run)(int argc, const char **argv);
} subcommands[] = {
	{ "archive", archive_command },	  { "report", report_command },
	{ "annotate", annotate_command }, { "script", script_command },
	{ "export", export_command },	  { "merge", merge_command },
};

static struct error *dispatch(int argc, const char **argv)
{
	for (size_t i = 0; argc > 1 && i < ARRAY_COUNT(subcommands); i++) {
		if (strcmp(argv[1], subcommands[i].name) == 0)
			return subcommands[i].run(argc - 1, argv + 1);
	}
	return error_hint(
		error_usage("hotbin-report has no subcommand '%s'", argc > 1 ? argv[1] : ""),
		"'hotbin --help' lists the subcommands");
}

/*
 * Loading a session fills megabytes of growing tables, and page faults would take much of the time.
 * So the tables reuse one heap, which takes huge pages where the kernel offers them. Only speed
 * depends on any of this.
 *
 * A huge page is given only to an aligned range that nothing has touched. The result, which is to
 * be freed last, fills the heap to just short of one.
 */
static void *prepare_heap(void)
{
	static const size_t huge_page = 2 * MIB;
	static const size_t heap_step = 32 * MIB;
	char *start = sbrk(0);
	size_t gap = huge_page + -(uintptr_t)start % huge_page;

	mallopt(M_MMAP_THRESHOLD, (int)(heap_step / 2));
	mallopt(M_TOP_PAD, (int)heap_step);
	mallopt(M_ARENA_MAX, 1); /* another thread's arena would reserve 64 MiB of `ulimit -v` */
	void *volatile filler = malloc(gap - KIB);
	char *end = sbrk(0);
	if (start + gap < end)
		madvise(start + gap, (size_t)(end - start) - gap, MADV_HUGEPAGE);
	return filler;
}

int main(int argc, char **argv)
{
	broker_reserve_stdin();
	void *filler = prepare_heap();
	enum exit_status status = command_finish(dispatch(argc, (const char **)argv));

	broker_stop();
	free(filler);
	return (int)status;
}
