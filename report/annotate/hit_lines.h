// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Charges hits to lines of source. An inlined instruction has a line in each function that it was
 * inlined through, and its samples count on exactly one of them.
 */
#pragma once

#include "report/annotate/hits.h"
#include "report/annotate/sources.h"

enum inline_charge {
	/* The innermost line, in whatever file it is. */
	CHARGE_BODY,

	/*
	 * The innermost line of the program's own source: a file that exists and is no library's.
	 * Without one, the line of the function that holds the code.
	 */
	CHARGE_CALL,
};

/*
 * Finds the position that an instruction is charged to, or NULL if it has no line. A style that
 * omits inlined calls overrides `charge`.
 */
MUST_CHECK struct error *charged_position(const struct names *names, struct sources *sources,
					  enum inline_charge charge, struct position_chain chain,
					  const struct position **position);

/* The same for CHARGE_CALL, whatever the style. */
MUST_CHECK struct error *charged_call(struct sources *sources, struct position_chain chain,
				      const struct position **call);
