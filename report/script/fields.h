// SPDX-License-Identifier: GPL-3.0-or-later
/* The fields that `hotbin script` prints. Their order in a line is fixed, as in perf. */
#pragma once

#include "libbase/error.h"

enum script_field {
	SCRIPT_COMM,
	SCRIPT_PID,
	SCRIPT_TID,
	SCRIPT_CPU,
	SCRIPT_TIME,
	SCRIPT_PERIOD,
	SCRIPT_EVENT,
	SCRIPT_STATE,
	SCRIPT_IP,
	SCRIPT_SYM,
	SCRIPT_SYMOFF,
	SCRIPT_DSO,
	SCRIPT_SRCLINE,
	SCRIPT_FIELDS,
};

/* What -F says of each field. All zeroes leaves each to the default. */
struct field_choices {
	enum field_choice {
		FIELD_DEFAULT,
		FIELD_SHOWN,
		FIELD_HIDDEN,
	} of[SCRIPT_FIELDS];
};

struct script_fields {
	bool has[SCRIPT_FIELDS];
};

/* Takes "comm,tid", which replaces the fields, or "+pid,-period", which amends them. */
MUST_CHECK struct error *field_choices_parse(struct field_choices *choices, const char *text);

/* Fails if the CPU is requested and no sample has one. */
MUST_CHECK struct error *script_fields_resolve(struct script_fields *fields,
					       const struct field_choices *choices,
					       bool knows_cpus);

/* Whether any field says where in the code a sample fell. */
bool script_fields_show_code(const struct script_fields *fields);
