#!/bin/sh
# SPDX-License-Identifier: GPL-3.0-or-later
# Usage: embed.sh ESBUILD DIRECTORY
# Puts the page's style and its bundled script into its markup, and prints the bytes as a C
# initializer. The page's security policy admits this script and this style alone, by their hashes.
set -eu

cd "$2"
style=$(cat page.css)
script=$("$1" --bundle --format=esm --target=es2021 --log-level=warning main.js)

digest() {
	printf %s "$1" | sha256sum | cut -c1-64 | tr a-f A-F | basenc --base16 --decode | base64
}

policy="default-src 'none'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
policy="$policy; script-src 'sha256-$(digest "$script")'; style-src 'sha256-$(digest "$style")'"

while IFS= read -r line; do
	case $line in
	@POLICY@) printf '<meta http-equiv="Content-Security-Policy" content="%s">\n' "$policy" ;;
	@STYLE@) printf '<style>%s</style>\n' "$style" ;;
	@SCRIPT@) printf '<script type="module">%s</script>\n' "$script" ;;
	*) printf '%s\n' "$line" ;;
	esac
done <page.html | od -An -v -tu1 | xargs printf '%s,\n'
