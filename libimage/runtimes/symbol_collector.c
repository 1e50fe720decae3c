// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/runtimes/symbol_collector.h"

#include <stdio.h>

/* Each stands for every name that starts with it, if it ends with a star. */
static const char *const wanted_names[] = {
	/* CPython: its state, its interpreter loop, and what tells its version. */
	"_PyRuntime",
	"_PyEval_EvalFrameDefault",
	"Py_Version",
	"PyIter_Send",
	"PyCMethod_New",
	"Py_InitializeFromConfig",
	"PyEval_EvalFrameEx",

	/* HotSpot: the tables that describe its structures. */
	"gHotSpotVM*",

	/* What those tables leave out: when code and methods are freed, and the names of stubs. */
	"_ZN14NMethodSweeper11_traversalsE",
	"_ZN9CodeCache9_gc_epochE",
	"_ZN11JvmtiExport19_redefinition_countE",
	"_ZN11JvmtiExport22_has_redefined_a_classE",
	"_ZN20SafepointSynchronize18_safepoint_counterE",
	"_ZN12StubCodeDesc5_listE",
	"_ZN12StubRoutines19_cont_returnBarrierE",
};

static const struct {
	const char *section;
	const char *symbol; /* the only one in the section */
} wanted_sections[] = { { ".PyRuntime", "_PyRuntime" } };

static bool is_wanted(const char *name)
{
	for (size_t i = 0; i < ARRAY_COUNT(wanted_names); i++) {
		const char *wanted = wanted_names[i];
		if (name[0] != wanted[0] || name[1] != wanted[1])
			continue;

		size_t length = strcspn(wanted, "*");
		if (strncmp(name, wanted, length) == 0 && (wanted[length] || !name[length]))
			return true;
	}
	return false;
}

static struct error *add(struct symbol_collector *collector, const char *name,
			 struct elf_vaddr address, uint64_t size)
{
	if (collector->found.count == MAX_RUNTIME_SYMBOLS ||
	    runtime_symbols_find(symbol_collector_found(collector), name))
		return NULL;

	struct runtime_symbol symbol = { .address = address, .size = size };
	struct elf_extent stored = elf_file_extent_at(collector->file, address);
	size_t known = (size_t)MIN(MIN(stored.size, size), sizeof(symbol.initial_value));

	snprintf(symbol.name, sizeof(symbol.name), "%s", name);
	if (!elf_file_read(collector->file, stored.offset, symbol.initial_value, known))
		memset(symbol.initial_value, 0, known);
	return vector_push(&collector->found, symbol);
}

static struct error *on_symbol(void *context, const GElf_Sym *symbol, const char *name)
{
	if (symbol->st_shndx == SHN_UNDEF || !is_wanted(name))
		return NULL;
	return add(context, name, (struct elf_vaddr){ symbol->st_value }, symbol->st_size);
}

struct symbol_observer symbol_collector_observer(struct symbol_collector *collector,
						 const struct elf_file *file)
{
	collector->file = file;
	return (struct symbol_observer){ on_symbol, collector };
}

struct error *symbol_collector_finish(struct symbol_collector *collector)
{
	for (size_t i = 0; i < ARRAY_COUNT(wanted_sections); i++) {
		const struct elf_section *section =
			elf_file_section(collector->file, wanted_sections[i].section);
		if (section)
			TRY(add(collector, wanted_sections[i].symbol,
				(struct elf_vaddr){ section->header.sh_addr },
				section->header.sh_size));
	}
	return NULL;
}
