# SPDX-License-Identifier: GPL-3.0-or-later
# Library checks that name every missing package at once, not one per run.

# HOTBIN_MISSING(DEBIAN-PACKAGE, FEDORA-PACKAGE)
AC_DEFUN([HOTBIN_MISSING], [
	hotbin_missing_debian="$hotbin_missing_debian $1"
	hotbin_missing_fedora="$hotbin_missing_fedora $2"
])

# HOTBIN_LIBRARY(PREFIX, HEADER, FUNCTION, DEFAULT-LIBS, DEBIAN-PACKAGE, FEDORA-PACKAGE)
AC_DEFUN([HOTBIN_LIBRARY], [
	AC_ARG_VAR([$1_LIBS], [linker flags for $2, in place of $4])
	: "${$1_LIBS=$4}"
	hotbin_saved_libs=$LIBS
	LIBS="$$1_LIBS $LIBS"
	hotbin_found=no
	AC_CHECK_HEADER([$2], [AC_CHECK_FUNC([$3], [hotbin_found=yes])])
	AS_IF([test $hotbin_found = no], [HOTBIN_MISSING([$5], [$6])])
	LIBS=$hotbin_saved_libs
])

# HOTBIN_MODULE(PREFIX, PKG-CONFIG-NAME, DEBIAN-PACKAGE, FEDORA-PACKAGE)
AC_DEFUN([HOTBIN_MODULE], [
	PKG_CHECK_MODULES([$1], [$2], [], [HOTBIN_MISSING([$3], [$4])])
])

AC_DEFUN([HOTBIN_STOP_IF_MISSING], [
	AS_IF([test -n "$hotbin_missing_debian"], [AC_MSG_ERROR([libraries are missing. Install them with
    apt-get install$hotbin_missing_debian
or
    dnf install$hotbin_missing_fedora])])
])
