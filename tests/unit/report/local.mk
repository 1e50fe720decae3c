# SPDX-License-Identifier: GPL-3.0-or-later
UNIT_TESTS += \
	tests/unit/report/demangle.test \
	tests/unit/report/failures.test \
	tests/unit/report/firefox.test \
	tests/unit/report/formats.test \
	tests/unit/report/frames.test \
	tests/unit/report/frequency.test \
	tests/unit/report/interpreted.test \
	tests/unit/report/merge.test \
	tests/unit/report/model.test \
	tests/unit/report/options.test \
	tests/unit/report/rows.test \
	tests/unit/report/screen.test \
	tests/unit/report/stacks.test \
	tests/unit/report/terminal.test \
	tests/unit/report/time.test \
	tests/unit/report/who.test \
	tests/unit/report/wall.test

REPORT_FIXTURE = tests/unit/report/fixture.c tests/unit/report/fixture.h
tests_unit_report_failures_test_SOURCES = tests/unit/report/failures.c $(REPORT_FIXTURE)
tests_unit_report_firefox_test_SOURCES = tests/unit/report/firefox.c $(REPORT_FIXTURE)
tests_unit_report_frames_test_SOURCES = tests/unit/report/frames.c $(REPORT_FIXTURE)
tests_unit_report_interpreted_test_SOURCES = tests/unit/report/interpreted.c $(REPORT_FIXTURE)
tests_unit_report_model_test_SOURCES = tests/unit/report/model.c $(REPORT_FIXTURE)
tests_unit_report_options_test_SOURCES = tests/unit/report/options.c $(REPORT_FIXTURE)
tests_unit_report_rows_test_SOURCES = tests/unit/report/rows.c $(REPORT_FIXTURE)
tests_unit_report_formats_test_SOURCES = tests/unit/report/formats.c $(REPORT_FIXTURE)
tests_unit_report_formats_test_CPPFLAGS = $(AM_CPPFLAGS) $(XML_CFLAGS)
tests_unit_report_stacks_test_SOURCES = tests/unit/report/stacks.c $(REPORT_FIXTURE)
tests_unit_report_terminal_test_SOURCES = tests/unit/report/terminal.c $(REPORT_FIXTURE)
tests_unit_report_wall_test_SOURCES = tests/unit/report/wall.c $(REPORT_FIXTURE)
tests_unit_report_screen_test_SOURCES = tests/unit/report/screen.c $(REPORT_FIXTURE)
tests_unit_report_time_test_SOURCES = tests/unit/report/time.c $(REPORT_FIXTURE)
tests_unit_report_who_test_SOURCES = tests/unit/report/who.c $(REPORT_FIXTURE)
