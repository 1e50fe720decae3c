// SPDX-License-Identifier: GPL-3.0-or-later
#include "libmaps/kernel/kallsyms.h"

#include <errno.h>
#include <unistd.h>

#include "libbase/text.h"

struct error *kallsyms_open(struct kallsyms *reader, const char *path)
{
	reader->file = fopen(path, "re");
	return reader->file ? NULL : error_errno(errno, "%s cannot be read", path);
}

void kallsyms_close(struct kallsyms *reader)
{
	if (reader->file)
		fclose(TAKE(reader->file));
}

/* The linker script's markers, such as __sched_text_start, share an address with a function. */
static bool is_section_marker(const char *name)
{
	return name[0] == '_' && (text_ends_with(name, "_text_start") ||
				  text_ends_with(name, "_text_end") || strcmp(name, "_text") == 0 ||
				  strcmp(name, "_stext") == 0 || strcmp(name, "_sinittext") == 0);
}

static enum alias_rank rank_of(char type, const char *name)
{
	if (is_section_marker(name))
		return ALIAS_LABEL;
	if (type == 'T')
		return ALIAS_GLOBAL;
	return type == 'W' ? ALIAS_WEAK : ALIAS_LOCAL;
}

/* ADDRESS TYPE NAME, and perhaps a tab and [MODULE]. */
static bool parse(char *line, struct kallsyms_symbol *symbol)
{
	const char *at = line;
	if (!text_scan_u64(&at, 16, &symbol->address.value) || at[0] != ' ' || !at[1] ||
	    at[2] != ' ')
		return false;

	char type = at[1];
	char *name = line + (at - line) + 3;
	name[strcspn(name, "\r\n")] = '\0';
	char *end = name + strcspn(name, "\t ");
	symbol->module = strchr(end, '[');
	*end = '\0';
	symbol->name = name;
	symbol->is_code = strchr("tTwW", type) && strcmp(name, "_etext") != 0 &&
			  strcmp(name, "_einittext") != 0;
	symbol->rank = rank_of(type, name);
	return *name && *name != '$'; /* ARM's mapping symbols */
}

bool kallsyms_next(struct kallsyms *reader, struct kallsyms_symbol *symbol)
{
	bool starts_line = true;
	while (fgets_unlocked(reader->line, sizeof(reader->line), reader->file)) {
		bool ends_line = strchr(reader->line, '\n') || feof_unlocked(reader->file);
		if (starts_line && ends_line && parse(reader->line, symbol))
			return true;
		starts_line = ends_line;
	}
	return false;
}

struct error *kallsyms_check(const struct kallsyms *reader)
{
	return ferror(reader->file) ? error_new("kallsyms cannot be read to its end") : NULL;
}

struct error *kallsyms_probe(const char *path, struct runtime_addr *first)
{
	AUTO_KALLSYMS struct kallsyms reader = { 0 };
	TRY(kallsyms_open(&reader, path));

	/* Per-CPU variables may come first, and theirs are the only addresses that can be 0. */
	for (struct kallsyms_symbol symbol; kallsyms_next(&reader, &symbol);) {
		if (!symbol.is_code)
			continue;
		*first = symbol.address;
		if (first->value)
			return NULL;
		if (geteuid() == 0)
			return error_new("%s hides its addresses even from root (that takes "
					 "CAP_SYSLOG, and kernel.kptr_restrict below 2)",
					 path);
		return error_new("%s hides its addresses from this user (record as root, or lower "
				 "kernel.kptr_restrict and kernel.perf_event_paranoid)",
				 path);
	}
	return error_new("%s lists no functions", path);
}
