// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/rulebook.h"

#include "libbase/table.h"
#include "libimage/elf/debug_file.h"
#include "libstack/cfi.h"
#include "libstack/fallback.h"
#include "libstack/row_set.h"

enum {
	MAX_REMEMBERED = 1 << 17
};

struct question {
	struct elf_vaddr address;
	uint64_t is_caller;
};

struct answer {
	struct question question;
	const struct cfi_row *row;
};

struct rulebook {
	struct rulebook_origin origin;
	const struct cpu *cpu;
	struct elf_file file;
	struct cfi eh_frame;
	struct cfi debug_frame;
	bool sought_debug_file;
	TABLE(struct question, struct answer) answers;
	struct row_set rules; /* a few hundred serve a whole program */
};

static struct error *read_sections(struct rulebook *book)
{
	TRY(elf_file_open(&book->file, book->origin.source));
	TRY(elf_file_read_sections(&book->file));
	if (!book->cpu)
		return NULL;
	TRY(cfi_open_eh_frame(&book->eh_frame, book->cpu, &book->file));
	return cfi_open_debug_frame(&book->debug_frame, &book->file);
}

struct error *rulebook_create(struct rulebook_origin origin, struct rulebook **book)
{
	struct rulebook *fresh = malloc(sizeof(*fresh));
	TRY_ALLOC(fresh);
	*fresh = (struct rulebook){ .origin = origin, .cpu = cpu_of_machine(origin.machine) };

	struct error *err = origin.source ? read_sections(fresh) : NULL;
	if (err)
		fresh->origin.source = NULL;
	err = error_ignore_unless_oom(err);
	if (err)
		rulebook_destroy(fresh);
	else
		*book = fresh;
	return err;
}

void rulebook_destroy(struct rulebook *book)
{
	if (!book)
		return;
	row_set_deinit(&book->rules);
	table_deinit(&book->answers);
	cfi_close(&book->debug_frame);
	cfi_close(&book->eh_frame);
	elf_file_close(&book->file);
	free(book);
}

/* Stripping moves .debug_frame out. Few programs need it, so it is sought at the first gap. */
static struct error *seek_debug_file(struct rulebook *book)
{
	if (book->sought_debug_file || book->debug_frame.bytes || !book->origin.source)
		return NULL;
	book->sought_debug_file = true;

	const struct debug_search search = {
		.path = book->origin.path,
		.root = book->origin.root,
		.section = ".debug_frame",
	};
	AUTO_DEBUG_FILE struct debug_file debug = DEBUG_FILE_NONE;
	TRY(error_ignore_unless_oom(debug_file_find(&book->file, &search, &debug)));
	return debug.file.elf ? cfi_open_debug_frame(&book->debug_frame, &debug.file) : NULL;
}

/* A handler returns to the very start of a trampoline, and i386's vDSO has no rule before that. */
static bool draft_signal_return(struct rulebook *book, const struct code_location *place,
				union row_builder *draft)
{
	struct elf_vaddr next = { place->address.value + 1 };
	if (place->is_caller && cfi_decode(&book->eh_frame, book->cpu, next, draft) &&
	    draft->row.is_signal_frame)
		return true;
	memset(draft, 0, sizeof(*draft));
	return false;
}

static struct error *draft_rule(struct rulebook *book, const struct code_location *place,
				union row_builder *draft)
{
	if (book->cpu && (cfi_decode(&book->eh_frame, book->cpu, place->address, draft) ||
			  draft_signal_return(book, place, draft)))
		return NULL;
	if (book->cpu)
		TRY(seek_debug_file(book));
	if (!book->cpu || !cfi_decode(&book->debug_frame, book->cpu, place->address, draft))
		fallback_row(place, &draft->row);
	return NULL;
}

struct error *rulebook_find(struct rulebook *book, const struct functions *functions,
			    struct elf_vaddr address, bool is_caller, const struct cfi_row **row)
{
	if (book->answers.count == MAX_REMEMBERED)
		table_clear(&book->answers);

	const struct question question = { address, is_caller };
	struct answer *answer = table_intern(&book->answers, &question);
	TRY_ALLOC(answer);
	if (!answer->row) {
		const struct code_location place = {
			.file = book->origin.source ? &book->file : NULL,
			.cpu = book->cpu,
			.address = address,
			.is_caller = is_caller,
			.function = functions_describe(functions, address),
		};
		union row_builder draft;
		memset(&draft, 0, sizeof(draft));
		TRY(draft_rule(book, &place, &draft));
		if (place.function.name)
			fallback_by_name(place.function.name, &draft.row);
		TRY(row_set_intern(&book->rules, &draft.row, &answer->row));
	}
	*row = answer->row;
	return NULL;
}

size_t rulebook_bytes(const struct rulebook *book)
{
	return book->eh_frame.bytes + book->debug_frame.bytes + table_bytes(&book->answers) +
	       book->rules.rules.count * sizeof(struct cfi_row);
}
