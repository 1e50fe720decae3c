# SPDX-License-Identifier: GPL-3.0-or-later
# HOTBIN_BPF: finds what builds the BPF programs. Sets BPF_CC, BPFTOOL, BPF_CPU, BPF_INCLUDES, the
# flags of libbpf, and the conditional HAVE_BPF.
AC_DEFUN([HOTBIN_BPF], [
AC_ARG_WITH([bpf],
	[AS_HELP_STRING([--without-bpf], [leave out BPF capture (default: build it if possible)])],
	[], [with_bpf=check])
AC_ARG_VAR([BPF_CC], [a clang that can compile for BPF])
AC_ARG_VAR([BPFTOOL], [bpftool, which embeds the BPF programs])
hotbin_bpf=no
AS_IF([test "$with_bpf" != no], [
	AC_PATH_PROG([BPF_CC], [clang])
	AC_PATH_PROG([BPFTOOL], [bpftool], [], [$PATH:/usr/sbin])
	PKG_CHECK_MODULES([LIBBPF], [libbpf >= 1.0], [hotbin_bpf=yes], [hotbin_bpf=no])
	BPF_CPU=$($CC $CFLAGS -dumpmachine | cut -d- -f1)
	AS_CASE([$BPF_CPU], [x86_64|aarch64], [], [hotbin_bpf=no])

	# Ubuntu's bpftool is a script that fails unless the running kernel's tools are installed.
	AS_IF([test -z "$BPF_CC" || ! "$BPFTOOL" version >/dev/null 2>&1], [hotbin_bpf=no])

	# A compiler for BPF does not search the folder where Debian keeps <asm/types.h>.
	BPF_INCLUDES="-idirafter /usr/include/$($CC -print-multiarch 2>/dev/null)"
])
AC_MSG_CHECKING([whether to build BPF capture])
AC_MSG_RESULT([$hotbin_bpf])
hotbin_needs='It needs x86-64 or aarch64, clang, bpftool, and
libbpf-dev (Debian) or libbpf-devel (Fedora) of version 1.0 or later.'
AS_CASE([$hotbin_bpf,$with_bpf],
	[no,no], [],
	[no,check], [AC_MSG_WARN([BPF capture is left out. $hotbin_needs])],
	[no,*], [AC_MSG_ERROR([BPF capture cannot be built. $hotbin_needs])])
AC_SUBST([BPF_CPU])
AC_SUBST([BPF_INCLUDES])
AM_CONDITIONAL([HAVE_BPF], [test "$hotbin_bpf" = yes])
])
