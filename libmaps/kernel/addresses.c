// SPDX-License-Identifier: GPL-3.0-or-later
#include "libmaps/kernel/addresses.h"

#include "libbase/text.h"
#include "libmaps/kernel/kallsyms.h"

struct error *kernel_addresses_load(struct kernel_addresses *addresses, const char *kallsyms)
{
	AUTO_KALLSYMS struct kallsyms reader = { 0 };

	TRY(kallsyms_open(&reader, kallsyms));
	for (struct kallsyms_symbol symbol; kallsyms_next(&reader, &symbol);) {
		if (symbol.is_code && symbol.address.value)
			TRY(vector_push(&addresses->symbols,
					(struct named_address){
						XXH3_64bits(symbol.name, strlen(symbol.name)),
						symbol.address }));
	}
	return kallsyms_check(&reader);
}

void kernel_addresses_deinit(struct kernel_addresses *addresses)
{
	vector_deinit(&addresses->symbols);
	table_deinit(&addresses->frames);
}

struct runtime_addr kernel_addresses_find(const struct kernel_addresses *addresses,
					  const char *name)
{
	uint64_t hash = XXH3_64bits(name, strlen(name));

	FOR_EACH(symbol, &addresses->symbols) {
		if (symbol->hash == hash)
			return symbol->address;
	}
	return (struct runtime_addr){ 0 };
}

/* As the kernel does, takes a symbol to reach to the next address in the list. */
static uint64_t size_of(const struct kernel_addresses *addresses,
			const struct named_address *symbol)
{
	const struct named_address *end = addresses->symbols.items + addresses->symbols.count;

	for (const struct named_address *next = symbol; next < end; next++) {
		if (next->address.value != symbol->address.value)
			return next->address.value - symbol->address.value;
	}
	return 0;
}

/* Looks up "NAME+0xOFFSET/0xSIZE". The size tells apart static functions of one name. */
static struct runtime_addr find_frame(const struct kernel_addresses *addresses, const char *frame)
{
	const char *at = strchrnul(frame, '+');
	uint64_t hash = XXH3_64bits(frame, (size_t)(at - frame));
	uint64_t offset;
	uint64_t size;
	if (*at++ != '+' || !text_scan_u64(&at, 16, &offset) || *at++ != '/' ||
	    !text_scan_u64(&at, 16, &size))
		return (struct runtime_addr){ 0 };

	const struct named_address *last = NULL;
	size_t count = 0;
	FOR_EACH(symbol, &addresses->symbols) {
		if (symbol->hash != hash)
			continue;
		if (size_of(addresses, symbol) == size)
			return (struct runtime_addr){ symbol->address.value + offset };
		last = symbol;
		count++;
	}

	/* A module's symbols are not listed in order, so their sizes are not known. */
	return (struct runtime_addr){ count == 1 ? last->address.value + offset : 0 };
}

struct error *kernel_addresses_parse_stack(struct kernel_addresses *addresses, char *text,
					   struct buffer *chain)
{
	size_t before = chain->bytes.count;

	/* Each line is "[<0>] FRAME", and a module's name may follow. */
	for (char *line; (line = strsep(&text, "\n")) && *line;) {
		const char *frame = strchrnul(line, ' ');
		frame += *frame == ' ';

		uint64_t hash = XXH3_64bits(frame, strlen(frame));
		struct named_address *known = table_find(&addresses->frames, &hash);
		if (!known) {
			known = table_intern(&addresses->frames, &hash);
			TRY_ALLOC(known);
			known->address = find_frame(addresses, frame);
		}
		if (!known->address.value) {
			chain->bytes.count = before;
			break;
		}
		buffer_put_u64(chain, known->address.value);
	}
	return buffer_check(chain);
}
