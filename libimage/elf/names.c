// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/elf/names.h"

#include "libimage/elf/debug_file.h"
#include "libimage/elf/frames.h"
#include "libimage/elf/plt.h"
#include "libimage/elf/synthetic_sections.h"
#include "libimage/elf/vdso.h"

static struct error *note_problem(struct elf_names *names, struct error *err)
{
	if (err && err->kind == ERROR_NO_MEMORY)
		return err;
	names->problem = error_first(names->problem, err);
	return NULL;
}

static struct error *read_symtab(struct symbols *symbols, const struct elf_file *file)
{
	return symbols_read(symbols, file, elf_file_section_of_type(file, SHT_SYMTAB));
}

static struct error *read_debug_file(const struct elf_names *names, struct symbols *symbols,
				     struct elf_file *file)
{
	AUTO_DEBUG_FILE struct debug_file debug = DEBUG_FILE_NONE;
	const struct debug_search search = { .path = names->path,
					     .section = ".symtab",
					     .candidates = names->candidates,
					     .candidate_count = names->candidate_count };
	TRY(debug_file_find(file, &search, &debug));
	return error_context(read_symtab(symbols, &debug.file), "its debug file is unusable");
}

static struct error *read_minidebuginfo(struct symbols *symbols, const struct elf_file *file)
{
	AUTO_DEBUG_FILE struct debug_file debug = DEBUG_FILE_NONE;
	TRY(debug_file_decompress(file, &debug));
	return read_symtab(symbols, &debug.file);
}

static struct error *read_symbols(struct elf_names *names, struct symbols *symbols,
				  struct elf_file *file)
{
	TRY(note_problem(names, read_symtab(symbols, file)));
	if (!symbols->has_locals)
		TRY(note_problem(names, read_debug_file(names, symbols, file)));
	if (symbols->has_locals && !names->problem)
		return NULL;

	/* .gnu_debugdata holds only the functions that .dynsym lacks. */
	TRY(note_problem(names, read_minidebuginfo(symbols, file)));
	return note_problem(
		names, symbols_read(symbols, file, elf_file_section_of_type(file, SHT_DYNSYM)));
}

struct error *names_gather(struct elf_names *names, struct elf_file *file)
{
	struct functions *functions = &names->functions;
	CLEANUP(symbols_deinit)
	struct symbols symbols = { .functions = functions, .observer = names->observer };
	TRY(elf_file_read_sections(file));
	TRY(synthetic_sections_add(file));
	TRY(read_symbols(names, &symbols, file));
	TRY(ada_units_list(&symbols.ada, &names->ada_units));
	TRY(functions_index(&symbols.resolvers));
	TRY(note_problem(names, plt_read(file, &symbols)));
	TRY(functions_index(functions));

	TRY(note_problem(names, frames_read_eh(file, functions)));
	if (!symbols.has_locals)
		TRY(note_problem(names, frames_read_debug(file, functions)));
	TRY(functions_index(functions));

	if (names->is_vdso)
		TRY(vdso_name_jump_targets(file, functions));
	TRY(symbols_place_labels(&symbols));
	names->lacks_debug_file = !symbols.has_locals && !names->is_vdso && !names->problem;
	if (names->lacks_debug_file)
		TRY(note_problem(names, error_new("it is stripped")));
	return functions_index(functions);
}
