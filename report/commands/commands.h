// SPDX-License-Identifier: GPL-3.0-or-later
/* The subcommands of hotbin-report. In each, argv[0] is the subcommand's name. */
#pragma once

#include "libbase/error.h"

MUST_CHECK struct error *archive_command(int argc, const char **argv);
MUST_CHECK struct error *report_command(int argc, const char **argv);
MUST_CHECK struct error *annotate_command(int argc, const char **argv);
MUST_CHECK struct error *script_command(int argc, const char **argv);
MUST_CHECK struct error *export_command(int argc, const char **argv);
MUST_CHECK struct error *merge_command(int argc, const char **argv);
MUST_CHECK struct error *top_command(int argc, const char **argv);
MUST_CHECK struct error *browse_command(int argc, const char **argv);
