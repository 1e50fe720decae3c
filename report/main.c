// SPDX-License-Identifier: GPL-3.0-or-later
/* hotbin-report: the subcommands that read sessions. `hotbin` runs it, naming one. */
#include <malloc.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "libbase/broker.h"
#include "libbase/command.h"
#include "libbase/descriptors.h"
#include "report/commands/commands.h"
#include "report/formats/pager.h"

static const struct subcommand {
	const char *name;
	struct error *(*run)(int argc, const char **argv);
	enum paging paging;
} subcommands[] = {
	{ .name = "archive", .run = archive_command },
	{ .name = "report", .run = report_command, .paging = PAGING_FINISH },
	{ .name = "annotate", .run = annotate_command, .paging = PAGING_FINISH },
	{ .name = "script", .run = script_command, .paging = PAGING_STOP },
	{ .name = "export", .run = export_command },
	{ .name = "merge", .run = merge_command },
	{ .name = "top", .run = top_command },
	{ .name = "browse", .run = browse_command },
};

static const struct subcommand *find_subcommand(const char *name)
{
	for (size_t i = 0; i < ARRAY_COUNT(subcommands); i++) {
		if (strcmp(name, subcommands[i].name) == 0)
			return &subcommands[i];
	}
	return NULL;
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
	const char *name = argc > 1 ? argv[1] : "";
	const struct subcommand *subcommand = find_subcommand(name);
	if (!subcommand)
		return (int)command_finish(
			error_hint(error_usage("hotbin-report has no subcommand '%s'", name),
				   "'hotbin --help' lists the subcommands"));

	descriptors_reserve_standard_streams();
	int status;
	if (pager_supervise(subcommand->paging, &status))
		return status;

	void *filler = prepare_heap();
	status = (int)command_finish(subcommand->run(argc - 1, (const char **)argv + 1));
	broker_stop();
	free(filler);
	return status;
}
