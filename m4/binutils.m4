# SPDX-License-Identifier: GPL-3.0-or-later
# libopcodes promises no stable interface, so each change is probed for.
AC_DEFUN([HOTBIN_OPCODES_INTERFACE], [
	AC_CHECK_DECL([disassemble_free_target], [],
		[AC_MSG_ERROR([hotbin needs binutils 2.34 or later])], [[#include <dis-asm.h>]])
	AC_CHECK_TYPE([fprintf_styled_ftype],
		[AC_DEFINE([HAVE_STYLED_DISASSEMBLY], [1],
			[Whether a disassembler prints with styles, as from binutils 2.39.])],
		[], [[#include <dis-asm.h>]])
])
