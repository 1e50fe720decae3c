#!/bin/sh
# SPDX-License-Identifier: GPL-3.0-or-later
# Usage: embed.sh MARKUP STYLE MODULE...
# Joins the page's sources into one document, and prints its bytes as a C initializer. The
# document's security policy admits this script and this style alone, by their hashes.
set -eu

markup=$1
style=$(cat "$2")
shift 2
# The modules come to share one scope, so each must follow those that it imports.
script=$(sed -e '/^import .*;$/d' -e 's/^export //' "$@")

digest() {
	for byte in $(printf %s "$1" | sha256sum | sed -e 's/ .*//' -e 's/../0x& /g'); do
		printf %b "\\0$(printf %o "$byte")"
	done | base64
}

template=$(sed -e "s|@STYLE_HASH@|$(digest "$style")|" -e "s|@SCRIPT_HASH@|$(digest "$script")|" \
	"$markup")
printf '%s\n' "$template" | while IFS= read -r line; do
	case $line in
	@STYLE@) printf '<style>%s</style>\n' "$style" ;;
	@SCRIPT@) printf '<script type="module">%s</script>\n' "$script" ;;
	*) printf '%s\n' "$line" ;;
	esac
done | od -An -v -tu1 | sed 's/[0-9][0-9]*/&,/g'
