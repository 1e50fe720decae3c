// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/elf/labels.h"

#include "libimage/machines/machines.h"

/* Only its own object file can name a local label, and that file's code is close together. */
#define CALLER_MAX_DISTANCE (64 * KIB)

enum {
	CALL_OVERLAP_BYTES = 8, /* between windows, so that each instruction is whole in one */
};

/* At one address, the best name comes last. */
static int compare_labels(const void *left, const void *right)
{
	const struct label *a = left;
	const struct label *b = right;
	int order = COMPARE(a->start.value, b->start.value);
	return order ? order : COMPARE(b->rank, a->rank);
}

static bool is_plain_local(const struct label *label)
{
	return label->is_local && label->rank == ALIAS_LABEL;
}

static void mark_called(struct labels *labels, struct elf_vaddr target)
{
	size_t low = 0;
	for (size_t high = labels->list.count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (labels->list.items[middle].start.value < target.value)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < labels->list.count && labels->list.items[low].start.value == target.value &&
	       labels->list.items[low].use != LABEL_CALLED;
	     low++)
		labels->list.items[low].use = LABEL_CALLED;
}

/* Marks the targets of the calls between the two addresses, which are in one segment. */
static struct error *scan_calls(struct labels *labels, const struct elf_file *file,
				struct elf_vaddr start, struct elf_vaddr end)
{
	const struct elf_machine *machine = elf_machine_find(file->header.e_machine);
	AUTO_ELF_WINDOW struct elf_window window = { .file = file,
						     .extent = elf_file_extent_at(file, start) };

	for (uint64_t at = 0; start.value + at < end.value && at < window.extent.size;
	     at += ELF_WINDOW_BYTES - CALL_OVERLAP_BYTES) {
		struct stub_code code = { .address = { start.value + at } };
		TRY(elf_window_view(&window, at,
				    (size_t)MIN(ELF_WINDOW_BYTES, end.value - code.address.value),
				    &code.bytes));
		for (; code.bytes.left; stub_code_advance(&code, 1)) {
			struct elf_vaddr target;
			if (machine->decode_call(&code, &target))
				mark_called(labels, target);
		}
	}
	return NULL;
}

struct error *labels_find_uses(struct labels *labels, const struct elf_file *file)
{
	struct elf_vaddr scanned = { 0 };

	if (!elf_machine_find(file->header.e_machine)->decode_call)
		return NULL;
	vector_sort(&labels->list, compare_labels);
	FOR_EACH(label, &labels->list) {
		if (!is_plain_local(label) || !elf_file_is_code(file, label->start, 1) ||
		    !elf_file_extent_at(file, label->start).size)
			continue;

		uint64_t before =
			MIN(CALLER_MAX_DISTANCE, label->start.value - label->section_start.value);
		uint64_t after =
			MIN(CALLER_MAX_DISTANCE, label->section_end.value - label->start.value);
		struct elf_vaddr start = { MAX(label->start.value - before, scanned.value) };
		if (label->start.value + after > scanned.value + CALL_OVERLAP_BYTES) {
			struct elf_vaddr end = { label->start.value + after };
			TRY(scan_calls(labels, file, start, end));
			scanned.value = end.value - MIN(end.value, (uint64_t)CALL_OVERLAP_BYTES);
		}
		if (label->use == LABEL_USE_UNKNOWN)
			label->use = LABEL_NOT_CALLED;
	}
	return NULL;
}

/* NASM and yasm give the label ".rows" that follows "f" the name "f.rows". */
static bool is_named_after(const struct label *label, const struct label *parent)
{
	size_t length = strlen(parent->name);
	return label->rank == ALIAS_LABEL && strncmp(label->name, parent->name, length) == 0 &&
	       label->name[length] == '.';
}

/*
 * `parent` is the last label that was not named after another. In gas, a loop's label and a local
 * function with no type differ only in that the function is called.
 */
static bool is_inside(const struct label *label, const struct label *owner,
		      const struct label *parent, const struct functions *functions)
{
	const struct function_range *next = functions_after(functions, owner->start);
	if (label->start.value >= owner->section_end.value ||
	    (next && next->start.value <= label->start.value))
		return false;

	bool is_owner_function = owner->rank != ALIAS_LABEL || owner->use == LABEL_CALLED;
	return is_named_after(label, parent) || is_named_after(label, owner) ||
	       (is_owner_function && is_plain_local(label) && label->use == LABEL_NOT_CALLED);
}

static void drop_inner_labels(struct labels *labels, const struct functions *functions)
{
	struct label parent = { 0 };
	size_t kept = 0;

	FOR_EACH(label, &labels->list) {
		bool is_inner = kept &&
				label->start.value != labels->list.items[kept - 1].start.value &&
				is_inside(label, &labels->list.items[kept - 1], &parent, functions);
		if (!kept || !is_named_after(label, &parent))
			parent = *label;
		if (!is_inner)
			labels->list.items[kept++] = *label;
	}
	labels->list.count = kept;
}

/* `limit` is where the next label starts. */
static uint64_t label_size(const struct functions *functions, const struct label *label,
			   struct elf_vaddr limit, bool is_stripped)
{
	const struct function_range *around = functions_find(functions, label->start);
	bool starts_range = around && around->start.value == label->start.value;
	if (around && (around->name || (!starts_range && label->rank == ALIAS_LABEL)))
		return 0; /* a local label inside a function */

	/* In a stripped file, the code after the label may be an unnamed static function. */
	if (!starts_range && is_stripped)
		return 0;

	uint64_t end = label->section_end.value;
	const struct function_range *next = functions_after(functions, label->start);
	if (next)
		end = MIN(end, next->start.value);
	end = MIN(end, around ? around->start.value + around->size : limit.value);
	return end - label->start.value;
}

struct error *labels_place(struct labels *labels, struct functions *functions, bool is_stripped)
{
	vector_sort(&labels->list, compare_labels);
	drop_inner_labels(labels, functions);

	struct elf_vaddr limit = { UINT64_MAX };
	for (size_t i = labels->list.count; i-- > 0;) {
		const struct label *label = &labels->list.items[i];
		struct image_function function = { .name = label->name,
						   .start = label->start,
						   .size = label_size(functions, label, limit,
								      is_stripped) };
		TRY(functions_add(functions, function, label->rank));
		if (i && label[-1].start.value != label->start.value)
			limit = label->start;
	}
	return NULL;
}
