// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/script/fields.h"

#include "libbase/command.h"

static const char *const names[SCRIPT_FIELDS] = {
	[SCRIPT_COMM] = "comm",	      [SCRIPT_PID] = "pid",	  [SCRIPT_TID] = "tid",
	[SCRIPT_CPU] = "cpu",	      [SCRIPT_TIME] = "time",	  [SCRIPT_PERIOD] = "period",
	[SCRIPT_EVENT] = "event",     [SCRIPT_STATE] = "state",	  [SCRIPT_IP] = "ip",
	[SCRIPT_SYM] = "sym",	      [SCRIPT_SYMOFF] = "symoff", [SCRIPT_DSO] = "dso",
	[SCRIPT_SRCLINE] = "srcline",
};

static bool is_signed(const char *item)
{
	return *item == '+' || *item == '-';
}

struct error *field_choices_parse(struct field_choices *choices, const char *text)
{
	bool amends = is_signed(text);
	for (size_t field = 0; !amends && field < SCRIPT_FIELDS; field++)
		choices->of[field] = FIELD_HIDDEN;

	const char *at = text;
	do {
		if (is_signed(at) != amends)
			return error_hint(
				error_usage("--fields '%s' both replaces and amends the fields",
					    text),
				"put + or - before every field, or before none");
		enum field_choice choice = *at == '-' ? FIELD_HIDDEN : FIELD_SHOWN;
		at += amends;
		size_t field;
		TRY(command_next_choice("--fields", &at, names, SCRIPT_FIELDS, &field));
		choices->of[field] = choice;
		if (field == SCRIPT_SYMOFF && choice == FIELD_SHOWN)
			choices->of[SCRIPT_SYM] = FIELD_SHOWN;
	} while (*at++);
	return NULL;
}

struct error *script_fields_resolve(struct script_fields *fields,
				    const struct field_choices *choices, bool knows_cpus)
{
	if (choices->of[SCRIPT_CPU] == FIELD_SHOWN && !knows_cpus)
		return error_hint(error_new("the session does not have its samples' CPUs"),
				  "leave 'cpu' out of --fields, or import a recording of 'perf "
				  "record --sample-cpu'");

	for (size_t field = 0; field < SCRIPT_FIELDS; field++) {
		bool is_default = field == SCRIPT_CPU
					  ? knows_cpus
					  : field != SCRIPT_PID && field != SCRIPT_STATE &&
						    field != SCRIPT_SRCLINE;
		fields->has[field] = choices->of[field] == FIELD_DEFAULT
					     ? is_default
					     : choices->of[field] == FIELD_SHOWN;
	}
	return NULL;
}

bool script_fields_show_code(const struct script_fields *fields)
{
	return fields->has[SCRIPT_IP] || fields->has[SCRIPT_SYM] || fields->has[SCRIPT_DSO] ||
	       fields->has[SCRIPT_SRCLINE];
}
