// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/debug/code.h"

#include "libimage/elf/identity.h"
#include "libimage/elf/names.h"
#include "libimage/elf/vdso.h"
#include "report/debug/module_link.h"
#include "report/debug/search.h"
#include "report/platform/cpus.h"

struct entry_point {
	struct elf_vaddr address;
	string_id name;
	bool is_reused; /* by functions of different names */
};

static uint16_t machine_of(const char *architecture)
{
	const struct report_cpu *cpu = report_cpu_by_uname(architecture);
	return cpu ? cpu->machine : EM_NONE;
}

static void open_jit(struct code *code, const struct profile_image *image)
{
	const struct profile *profile = code->profile;
	FOR_EACH_DEFINED(run, &profile->runs) {
		code->build_time =
			MAX(code->build_time, run->started + profile->stats[STAT_DURATION]);
		code->machine = machine_of(profile_text(profile, run->architecture));
	}
	if (image->machine)
		code->machine = (uint16_t)image->machine;
}

/* The vDSO has no file. Use this process's own, provided that it has the recorded build id. */
static struct error *open_vdso(struct binary *binary, const char *build_id)
{
	struct cursor own;
	TRY(vdso_find_own(&own));
	buffer_put(&binary->source.memory, own.at, own.left);
	TRY(buffer_check(&binary->source.memory));
	TRY(elf_file_open(&binary->file, &binary->source));

	struct image_identity identity;
	TRY(elf_file_identify(&binary->file, &identity));
	if (!*build_id)
		return error_new("the session does not say which kernel's it was");
	if (!build_id_matches(identity.build_id, build_id))
		return error_new("it is not that of the running kernel");
	return elf_file_read_sections(&binary->file);
}

struct error *code_open(struct code *code, const struct profile *profile, image_id image)
{
	const struct profile_image *recorded = &profile->images.items[image];
	struct error *err = NULL;
	code->profile = profile;

	/* Code from the session or the vDSO is disassembled without a binary being opened. */
	TRY(sandbox_enter(profile->search ? profile->search->sandbox : NULL));
	switch (recorded->kind) {
	case IMAGE_JIT:
		open_jit(code, recorded);
		return NULL;
	case IMAGE_VDSO:
		err = open_vdso(&code->binary, profile_text(profile, recorded->build_id));
		break;
	default:
		if (!image_has_binary(recorded))
			return error_new("its code is neither in a known file nor in the session");
		err = binary_open(&code->binary, profile, image);
		code->has_changed = err && recorded->kind == IMAGE_FILE && code->binary.file.elf;
	}
	code->machine = code->binary.file.header.e_machine;
	code->build_time = code->binary.file.modified;
	return err;
}

void code_close(struct code *code)
{
	vector_deinit(&code->positions.all);
	units_destroy(code->units);
	runtime_tables_close(&code->runtime);
	linkage_names_deinit(&code->linkage);
	spans_deinit(&code->folded);
	table_deinit(&code->entry_points);
	functions_deinit(&code->late_functions);
	functions_deinit(&code->functions);
	binary_close(&code->binary);
}

static struct elf_vaddr in_file(const struct code *code, struct elf_vaddr address)
{
	return (struct elf_vaddr){ address.value + code->binary.shift };
}

struct error *code_load(const struct code *code, symbol_id symbol, struct image_function range,
			struct buffer *out)
{
	if (code_is_generated(code)) {
		const struct string_pool *strings = &code->profile->strings;
		string_id bytes = code->profile->symbols.items[symbol].code;
		if (!bytes)
			return error_new("the session has no machine code for it (only a jitdump "
					 "gives that, for functions of up to 4 MiB)");
		buffer_clear(out);
		buffer_put(out, string_pool_text(strings, bytes),
			   string_pool_length(strings, bytes));
		return buffer_check(out);
	}

	const struct elf_file *file = &code->binary.file;
	struct elf_extent extent = elf_file_extent_at(file, in_file(code, range.start));
	if (!extent.size)
		return error_new("the file holds no code at the sampled address");
	extent.size = MIN(extent.size, range.size);
	return elf_file_load(file, extent, out);
}

const char *code_section(const struct code *code, struct elf_vaddr address)
{
	FOR_EACH(section, &code->binary.file.sections) {
		const GElf_Shdr *header = &section->header;
		if (header->sh_flags & SHF_EXECINSTR &&
		    in_file(code, address).value - header->sh_addr < header->sh_size)
			return section->name;
	}
	return ".text";
}

static struct error *read_entry_points(struct code *code, image_id image)
{
	FOR_EACH_DEFINED(symbol, &code->profile->symbols) {
		if (symbol->image != image || !symbol->name)
			continue;
		struct entry_point *entry = table_intern(&code->entry_points, &symbol->start);
		TRY_ALLOC(entry);
		entry->is_reused |= entry->name && entry->name != symbol->name;
		entry->name = symbol->name;
	}
	return NULL;
}

struct error *code_read_names(struct code *code, image_id image)
{
	if (code_is_generated(code))
		return read_entry_points(code, image);

	struct elf_names names = { .path = code->binary.path,
				   .is_vdso =
					   code->profile->images.items[image].kind == IMAGE_VDSO };
	struct error *err = names_gather(&names, &code->binary.file);
	code->functions = names.functions;
	if (!err && code->profile->images.items[image].kind == IMAGE_MODULE)
		err = module_read_targets(&code->binary.file, &code->late_functions);
	else if (!err && names.problem && code->binary.path)
		err = error_ignore_unless_oom(
			binary_read_symbols(&code->binary, &code->late_functions));
	buffer_deinit(&names.ada_units);
	error_destroy(names.problem);
	TRY(err);
	TRY(runtime_tables_read_functions(&code->binary.file, &code->functions));
	return functions_index(&code->functions);
}

struct image_function code_function(const struct code *code, struct elf_vaddr address)
{
	const struct entry_point *entry = table_find(&code->entry_points, &address);
	if (entry && !entry->is_reused)
		return (struct image_function){ .name = profile_text(code->profile, entry->name),
						.start = address };

	struct image_function found = functions_describe(&code->functions, in_file(code, address));
	if (!found.name && code->late_functions.indexed)
		found = functions_describe(&code->late_functions, in_file(code, address));
	found.start.value -= code->binary.shift;
	return found;
}

static struct error *index_folded(struct code *code)
{
	FOR_EACH_DEFINED(symbol, &code->profile->symbols) {
		struct elf_vaddr end = { symbol->start.value + symbol->size };
		if (symbol->image == code->binary.image && symbol->folded_total)
			TRY(spans_add(&code->folded, symbol->start, end, 0));
	}
	spans_index(&code->folded);
	return NULL;
}

struct error *code_read_lines(struct code *code)
{
	TRY(index_folded(code));

	struct debug_files files = { 0 };
	if (!code->binary.path)
		return NULL;
	TRY(binary_find_debug(&code->binary, &files));
	TRY(runtime_tables_open(&code->runtime, &code->binary.file));
	return files.main ? units_create(files, &code->units) : NULL;
}

struct error *code_locate(struct code *code, struct elf_vaddr address, struct position_chain *chain)
{
	code->positions.all.count = 0;
	if (code->units && !spans_find(&code->folded, address))
		TRY(units_locate(code->units, in_file(code, address), &code->positions));
	if (!code->positions.all.count)
		TRY(runtime_lines_locate(&code->runtime, in_file(code, address), &code->positions));
	TRY(linkage_names_apply(&code->linkage, code->profile, code->binary.image, &code->positions,
				0));
	*chain = (struct position_chain){ code->positions.all.items, code->positions.all.count };
	return NULL;
}
