# SPDX-License-Identifier: GPL-3.0-or-later
# HOTBIN_MINIMUM_SYSTEM: stops unless glibc and the kernel's headers are as new as docs/support.md
# requires. The running kernel is not checked, since the programs may run on another machine.
AC_DEFUN([HOTBIN_MINIMUM_SYSTEM], [
	AC_MSG_CHECKING([for glibc 2.31 or later])
	AC_COMPILE_IFELSE([AC_LANG_SOURCE([[#include <features.h>
		_Static_assert(__GLIBC_PREREQ(2, 31), "");]])],
		[AC_MSG_RESULT([yes])],
		[AC_MSG_RESULT([no])
		AC_MSG_ERROR([hotbin needs glibc 2.31 or later])])
	AC_CHECK_DECL([PERF_SAMPLE_WEIGHT_STRUCT], [],
		[AC_MSG_ERROR([building hotbin needs the headers of Linux 5.12 or later])],
		[[#include <linux/perf_event.h>]])
])
