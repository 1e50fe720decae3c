// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/debug/binary.h"

#include <errno.h>
#include <fcntl.h>

#include "libbase/file.h"
#include "libbase/text.h"
#include "libmaps/elf/identity.h"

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

struct error *binary_open(struct binary *binary, const struct profile *profile, image_id image)
{
	const struct profile_image *recorded = &profile->images.items[image];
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
