# SPDX-License-Identifier: GPL-3.0-or-later
AC_PREREQ([2.69])
AC_INIT([hotbin], [0.2.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
# The default format of tar cannot hold the paths of the archives in tests/sessions.
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_LN_S

# The distribution's Python comes first, since that is the one its pytest package serves.
AC_ARG_VAR([PYTHON], [Python 3 with pytest, for 'make check' and 'make bench'])
AC_PATH_PROG([PYTHON], [python3], [python3], [/usr/bin:$PATH])

HOTBIN_MINIMUM_SYSTEM

PKG_PROG_PKG_CONFIG
HOTBIN_MODULE([POPT], [popt], [libpopt-dev], [popt-devel])
HOTBIN_MODULE([XXHASH], [libxxhash], [libxxhash-dev], [xxhash-devel])
HOTBIN_MODULE([ZSTD], [libzstd], [libzstd-dev], [libzstd-devel])
HOTBIN_MODULE([DEFLATE], [libdeflate], [libdeflate-dev], [libdeflate-devel])
HOTBIN_MODULE([LZMA], [liblzma], [liblzma-dev], [xz-devel])
HOTBIN_MODULE([ELF], [libelf], [libelf-dev], [elfutils-libelf-devel])
HOTBIN_MODULE([DW], [libdw], [libdw-dev], [elfutils-devel])
HOTBIN_MODULE([SECCOMP], [libseccomp], [libseccomp-dev], [libseccomp-devel])
HOTBIN_MODULE([CURSES], [ncursesw], [libncurses-dev], [ncurses-devel])
HOTBIN_MODULE([XML], [libxml-2.0], [libxml2-dev], [libxml2-devel])

# Only 'make check' needs these, and they may be installed after configure has run.
PKG_CHECK_MODULES([UNIT_TEST], [cmocka jansson], [], [UNIT_TEST_LIBS='-lcmocka -ljansson'])

# These have no pkg-config module.
HOTBIN_LIBRARY([PFM], [perfmon/pfmlib.h], [pfm_initialize], [-lpfm], [libpfm4-dev], [libpfm-devel])
HOTBIN_LIBRARY([BFD], [bfd.h], [bfd_demangle], [-lbfd], [binutils-dev], [binutils-devel])
HOTBIN_LIBRARY([OPCODES], [dis-asm.h], [disassembler], [-lopcodes], [binutils-dev],
	[binutils-devel])

AC_ARG_VAR([ESBUILD], [esbuild, which bundles the script of the HTML page])
AC_PATH_PROG([ESBUILD], [esbuild])
AS_IF([test -z "$ESBUILD"], [HOTBIN_MISSING([esbuild], [golang-github-evanw-esbuild])])
HOTBIN_STOP_IF_MISSING
AC_SEARCH_LIBS([dlopen], [dl])
HOTBIN_OPCODES_INTERFACE
HOTBIN_JDK
HOTBIN_BPF

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
