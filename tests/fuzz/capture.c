// SPDX-License-Identifier: GPL-3.0-or-later
/* The records of the BPF programs, and what /proc says of a sleeping thread. */
#include "collector/sources/bpf/decode.h"
#include "collector/sources/snapshots/sleeping_stack.h"
#include "tests/fuzz/fuzzer.h"

static bool lies_in(struct cursor part, struct cursor whole)
{
	return !part.left || (part.at >= whole.at && part.at + part.left <= whole.at + whole.left);
}

static struct error *read_bpf_record(struct cursor input)
{
	AUTO_FREE struct capture_sample *record = malloc(input.left);
	TRY_ALLOC(record);
	memcpy(record, input.at, input.left);
	const struct cursor bytes = cursor_over(record, input.left);

	/* Make each bool 0 or 1, since reading any other value is undefined behaviour. */
	if (input.left >= sizeof(*record)) {
		record->stack_has_holes =
			input.at[offsetof(struct capture_sample, stack_has_holes)];
		record->stack_was_cut = input.at[offsetof(struct capture_sample, stack_was_cut)];
	}

	CLEANUP(decoder_deinit) struct decoder decoder = { 0 };
	TRY_ALLOC(table_intern(&decoder.layouts, &(uint64_t){ 0 }));

	struct decoded_records records;
	if (!capture_decode(&decoder, bytes, &records))
		return NULL;
	PROMISE(records.count <= ARRAY_COUNT(records.items));
	for (size_t i = 0; i < records.count; i++) {
		const struct sample *sample = &records.items[i].sample;
		if (records.items[i].type == RECORD_SAMPLE)
			PROMISE(lies_in(sample->chain, bytes) && lies_in(sample->stack, bytes) &&
				lies_in(sample->interpreted, bytes) &&
				lies_in(sample->registers, bytes));
	}
	return NULL;
}

/* The input is /proc/TID/syscall. It is also kallsyms, a form feed, and /proc/TID/stack. */
static struct error *read_sleeping_thread(struct cursor input)
{
	AUTO_FREE char *text = fuzz_text_of(input);
	struct runtime_addr stack_pointer;
	struct runtime_addr program_counter;
	if (parse_syscall_line(text, &stack_pointer, &program_counter))
		PROMISE(strchr(text, ' ') != strrchr(text, ' '));

	char *stack = text;
	const char *kallsyms = strsep(&stack, "\f");
	if (!stack)
		return NULL;

	AUTO_FUZZ_FILE struct fuzz_file file =
		fuzz_file_of(cursor_over(kallsyms, strlen(kallsyms)));
	CLEANUP(kernel_addresses_deinit) struct kernel_addresses addresses = { 0 };
	AUTO_BUFFER struct buffer chain = { 0 };
	TRY(kernel_addresses_load(&addresses, file.path));
	TRY(kernel_addresses_parse_stack(&addresses, stack, &chain));
	PROMISE(chain.bytes.count % sizeof(uint64_t) == 0);
	return NULL;
}

struct error *fuzz_capture(struct cursor input)
{
	if (!input.left)
		return NULL;
	TRY(read_bpf_record(input));
	return read_sleeping_thread(input);
}
