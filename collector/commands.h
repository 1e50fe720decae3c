// SPDX-License-Identifier: GPL-3.0-or-later
/* The subcommands of hotbin-collect. argv[0] is the subcommand. Each returns an exit status. */
#pragma once

int record_main(int argc, const char **argv);
int count_main(int argc, const char **argv);
int list_main(int argc, const char **argv);
int import_main(int argc, const char **argv);
