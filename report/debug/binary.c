// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/debug/binary.h"

#include <errno.h>
#include <fcntl.h>

#include "libbase/file.h"
#include "libbase/text.h"
#include "libmaps/elf/identity.h"
#include "libmaps/kernel/vmlinux.h"

static struct error *check_identity(struct elf_file *file, const struct profile *profile,
				    const struct profile_image *image)
{
	struct image_identity identity;
	TRY(elf_file_identify(file, &identity));

	AUTO_BUFFER struct buffer digits = { 0 };
	text_put_hex(&digits, identity.build_id.bytes, (size_t)identity.build_id.size);
	const char *build_id = buffer_text(&digits);
	TRY(buffer_check(&digits));

	if (strcmp(build_id, profile_text(profile, image->build_id)) == 0 &&
	    identity.size == image->size && identity.content_hash == image->content_hash)
		return NULL;
	return error_new("it has changed since it was recorded");
}

static struct error *open_checked(struct binary *binary, const struct profile *profile,
				  const struct profile_image *image)
{
	struct stat status;
	binary->source.fd = file_open_regular(AT_FDCWD, binary->path, &status);
	if (binary->source.fd < 0)
		return error_errno(errno, "it cannot be opened");
	TRY(elf_file_open(&binary->file, &binary->source));
	TRY(check_identity(&binary->file, profile, image));
	return elf_file_read_sections(&binary->file);
}

PRINTF_LIKE(3, 4)
static struct error *open_kernel_at(struct binary *binary, const char *build_id, const char *format,
				    ...)
{
	binary_close(binary);
	va_list args;
	va_start(args, format);
	buffer_vprintf(&binary->kernel_path, format, args);
	va_end(args);
	binary->path = buffer_text(&binary->kernel_path);
	TRY(buffer_check(&binary->kernel_path));
	return error_context(vmlinux_open(binary->path, build_id, &binary->source, &binary->file,
					  &binary->shift),
			     "%s", binary->path);
}

/* Where distributions and `make install` put it: what comes before the release, and after. */
static struct error *search_for_kernel(struct binary *binary, const char *build_id,
				       const char *release, bool *found)
{
	static const char *const places[][2] = {
		{ "/usr/lib/debug/boot/vmlinux-", "" },
		{ "/usr/lib/debug/lib/modules/", "/vmlinux" },
		{ "/lib/modules/", "/build/vmlinux" },
		{ "/boot/vmlinux-", "" },
	};
	struct error *err =
		open_kernel_at(binary, build_id, "/usr/lib/debug/.build-id/%.2s/%s.debug", build_id,
			       build_id + strnlen(build_id, 2));
	for (size_t i = 0; err && i < ARRAY_COUNT(places); i++) {
		TRY(error_tolerate(err));
		err = open_kernel_at(binary, build_id, "%s%s%s", places[i][0], release,
				     places[i][1]);
	}
	*found = !err;
	return error_tolerate(err);
}

static struct error *open_kernel_of_run(struct binary *binary, const struct profile *profile,
					const struct profile_run *run, const char *build_id,
					struct error **refusal, bool *found)
{
	if (run->vmlinux) {
		struct error *err =
			open_kernel_at(binary, build_id, "%s", profile_text(profile, run->vmlinux));
		*found = !err;
		*refusal = error_first(*refusal, err);
	}
	return *found ? NULL
		      : search_for_kernel(binary, build_id,
					  profile_text(profile, run->kernel_release), found);
}

static struct error *open_kernel(struct binary *binary, const struct profile *profile,
				 const char *build_id)
{
	struct error *refusal = NULL;
	FOR_EACH_DEFINED(run, &profile->runs) {
		bool found = false;
		struct error *err =
			open_kernel_of_run(binary, profile, run, build_id, &refusal, &found);
		if (err || found) {
			error_destroy(refusal);
			return err;
		}
	}
	binary->is_absent = !refusal;
	return error_remedy(refusal ? refusal : error_new("its vmlinux was not found"),
			    "install the kernel's debug package, or record with --vmlinux");
}

struct error *binary_open(struct binary *binary, const struct profile *profile, image_id image)
{
	const struct profile_image *recorded = &profile->images.items[image];
	if (recorded->kind == IMAGE_KERNEL)
		return open_kernel(binary, profile, profile_text(profile, recorded->build_id));
	binary->path = profile_text(profile, recorded->path);
	return error_remedy(open_checked(binary, profile, recorded),
			    "put the recorded build back, or record again");
}

void binary_close(struct binary *binary)
{
	debug_file_close(&binary->supplement);
	debug_file_close(&binary->separate);
	elf_file_close(&binary->file);
	elf_source_deinit(&binary->source);
	buffer_deinit(&binary->kernel_path);
}

struct error *binary_find_debug(struct binary *binary, struct debug_files *files)
{
	*files = (struct debug_files){ 0 };
	struct debug_search search = { .path = binary->path, .section = ".debug_info" };
	const struct elf_file *file = &binary->file;
	if (!elf_file_debug_section(file, search.section)) {
		TRY(debug_file_find(&binary->file, &search, &binary->separate));
		file = &binary->separate.file;
	}
	if (!file->elf)
		return NULL;

	TRY(debug_file_find_supplement(file, &search, &binary->supplement));
	files->main = file;
	if (binary->supplement.file.elf)
		files->supplement = &binary->supplement.file;
	return NULL;
}
