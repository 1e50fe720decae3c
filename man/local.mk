# SPDX-License-Identifier: GPL-3.0-or-later
dist_man_MANS += man/hotbin.1
dist_man_MANS += man/hotbin-list.1
dist_man_MANS += man/hotbin-report.1
dist_man_MANS += man/hotbin-record.1
dist_man_MANS += man/hotbin-export.1
dist_man_MANS += man/hotbin-count.1
dist_man_MANS += man/hotbin-specifications.7
