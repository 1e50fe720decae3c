// SPDX-License-Identifier: GPL-3.0-or-later
/* Picks an image's runtime symbols out of its symbol tables, as those are being read. */
#pragma once

#include "libimage/elf/symbols.h"
#include "libimage/runtimes/runtime_symbol.h"

struct symbol_collector {
	const struct elf_file *file;
	VECTOR(struct runtime_symbol) found;
};

struct symbol_observer symbol_collector_observer(struct symbol_collector *collector,
						 const struct elf_file *file);

/* Adds what the file's sections show, where it has been stripped of even its dynamic symbols. */
MUST_CHECK struct error *symbol_collector_finish(struct symbol_collector *collector);

static inline struct runtime_symbols
symbol_collector_found(const struct symbol_collector *collector)
{
	return (struct runtime_symbols){ collector->found.items, collector->found.count };
}
