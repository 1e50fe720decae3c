# SPDX-License-Identifier: GPL-3.0-or-later
# HOTBIN_JDK: finds the headers for the JVMTI agent. Sets JDK_CPPFLAGS and the conditional HAVE_JDK.
AC_DEFUN([HOTBIN_JDK], [
AC_ARG_WITH([jdk],
	[AS_HELP_STRING([--with-jdk=DIR], [build the JVM agent with this JDK (default: any found)])],
	[], [with_jdk=check])
AC_MSG_CHECKING([for a JDK])
AS_CASE([$with_jdk],
	[no], [set --],
	[yes|check], [hotbin_javac=$(readlink -f "$(command -v javac)" 2>/dev/null)
		set -- "$JAVA_HOME" "${hotbin_javac%/bin/javac}" /usr/lib/jvm/*],
	[set -- "$with_jdk"])
hotbin_jdk=no
for hotbin_home; do
	if test -f "$hotbin_home/include/jvmticmlr.h"; then
		hotbin_jdk=$hotbin_home
		JDK_CPPFLAGS="-isystem $hotbin_jdk/include -isystem $hotbin_jdk/include/linux"
		break
	fi
done
AC_MSG_RESULT([$hotbin_jdk])
AS_CASE([$hotbin_jdk,$with_jdk],
	[no,no], [],
	[no,check], [AC_MSG_WARN([without a JDK, the JVM agent is not built. Install
default-jdk-headless (Debian) or java-devel (Fedora), or give --with-jdk=DIR.])],
	[no,*], [AC_MSG_ERROR([found no JDK: --with-jdk takes a directory with include/jvmticmlr.h])])
AC_SUBST([JDK_CPPFLAGS])
AM_CONDITIONAL([HAVE_JDK], [test "$hotbin_jdk" != no])
])
