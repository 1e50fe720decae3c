// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/annotate/hit_lines.h"

static bool has_line(const struct position *position)
{
	return position && *position->file && position->line;
}

struct error *charged_call(struct sources *sources, struct position_chain chain,
			   const struct position **call)
{
	*call = NULL;
	FOR_EACH(position, &chain) {
		if (!has_line(position))
			continue;
		*call = position;

		file_id id;
		TRY(sources_find(sources, position->file, &id));
		const struct source_file *file = sources_file(sources, id);
		if (file->exists && !file->is_library)
			break;
	}
	return NULL;
}

struct error *charged_position(const struct names *names, struct sources *sources,
			       enum inline_charge charge, struct position_chain chain,
			       const struct position **position)
{
	if (charge == CHARGE_CALL && !names->style.omits_inlines)
		return charged_call(sources, chain, position);

	const struct position *own = position_chain_own(chain, names->style.omits_inlines);
	*position = has_line(own) ? own : NULL;
	return NULL;
}
