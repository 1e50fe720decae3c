// SPDX-License-Identifier: GPL-3.0-or-later
/* Paints a browser on ncurses' standard screen. */
#pragma once

#include "report/screen/browser.h"

/* Call it once after ncurses has started, unless the user wants no colour. */
void draw_use_colours(void);

/* Also scrolls the page, so that its cursor is in view. */
MUST_CHECK struct error *draw_browser(struct browser *browser);
