// SPDX-License-Identifier: GPL-3.0-or-later
/* Usage: code_loads COUNT. Announces that many loads in a jitdump, at reused addresses, and runs
 * each. */
#include "../libbase/jitdump.h"
#include "../tests/programs/generated.h"

enum {
	SLOT_SIZE = 64,
	SLOTS = 4096,
	STRIDE = 1021
};

static DISTINCT void brief(void)
{
	for (unsigned turns = 5000; turns; turns--)
		__asm__ volatile("" : "+r"(turns));
}

static void announce(FILE *dump, const char *code, unsigned index)
{
	char name[32];
	struct timespec now;
	size_t name_size = (size_t)snprintf(name, sizeof(name), "method%u", index) + 1;
	uint64_t fields[] = { 0, (uintptr_t)code, (uintptr_t)code, SLOT_SIZE, index };

	clock_gettime(CLOCK_MONOTONIC, &now);
	struct jitdump_prefix prefix = {
		JITDUMP_LOAD, (uint32_t)(sizeof(prefix) + sizeof(fields) + name_size + SLOT_SIZE),
		(uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec
	};
	fwrite(&prefix, sizeof(prefix), 1, dump);
	fwrite(fields, sizeof(fields), 1, dump);
	fwrite(name, name_size, 1, dump);
	fwrite(code, SLOT_SIZE, 1, dump);
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 2);
	char *slots =
		map_code_at((void *)0x30000000, (size_t)SLOTS * SLOT_SIZE, MAP_FIXED_NOREPLACE);
	for (size_t slot = 0; slot < SLOTS; slot++)
		memcpy(slots + slot * SLOT_SIZE, (const void *)brief, SLOT_SIZE);
	__builtin___clear_cache(slots, slots + (size_t)SLOTS * SLOT_SIZE);

	char path[32];
	snprintf(path, sizeof(path), "jit-%d.dump", getpid());
	FILE *dump = fopen(path, "w+");
	REQUIRE(dump &&
		mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) != MAP_FAILED);
	struct jitdump_header header = { .magic = JITDUMP_MAGIC,
					 .version = JITDUMP_VERSION,
					 .size = sizeof(header) };
	fwrite(&header, sizeof(header), 1, dump);

	for (unsigned index = 0, count = number(argv[1]); index < count; index++) {
		char *code = slots + (size_t)(index * STRIDE % SLOTS) * SLOT_SIZE;
		announce(dump, code, index);
		((void (*)(void))code)();
	}
	REQUIRE(fclose(dump) == 0 && unlink(path) == 0);
	return 0;
}
