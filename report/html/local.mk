# SPDX-License-Identifier: GPL-3.0-or-later
libreport_a_SOURCES += report/html/html.c report/html/payload.c report/html/payload.h
libreport_a_SOURCES += report/html/excerpts.c report/html/excerpts.h report/html/exporter.c
libreport_a_SOURCES += report/html/functions.c report/html/functions.h

HTML_PAGE = \
	report/html/page/page.html \
	report/html/page/page.css \
	report/html/page/boxes.js \
	report/html/page/columns.js \
	report/html/page/controls.js \
	report/html/page/difference.js \
	report/html/page/dom.js \
	report/html/page/figure.js \
	report/html/page/format.js \
	report/html/page/graph.js \
	report/html/page/main.js \
	report/html/page/matches.js \
	report/html/page/model.js \
	report/html/page/names.js \
	report/html/page/neighbours.js \
	report/html/page/paint.js \
	report/html/page/profile.js \
	report/html/page/selection.js \
	report/html/page/source.js \
	report/html/page/summary.js \
	report/html/page/table.js \
	report/html/page/threads.js \
	report/html/page/timeline.js \
	report/html/page/tooltip.js \
	report/html/page/tree.js \
	report/html/page/verdict.js \
	report/html/page/view.js \
	report/html/page/zoom.js

report/html/page.inc: report/html/embed.sh $(HTML_PAGE)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
		$(SHELL) $(srcdir)/report/html/embed.sh $(ESBUILD) $(srcdir)/report/html/page \
		>$@.new && mv $@.new $@

BUILT_SOURCES += report/html/page.inc
CLEANFILES += report/html/page.inc
EXTRA_DIST += $(HTML_PAGE) report/html/embed.sh report/html/page/.eslintrc.json \
	report/html/page/platform.d.ts report/html/page/tsconfig.json
