# SPDX-License-Identifier: GPL-3.0-or-later
libcollector_a_SOURCES += \
	collector/import/binaries.c collector/import/binaries.h \
	collector/import/event_names.c collector/import/event_names.h \
	collector/import/import.c \
	collector/import/importer.c collector/import/importer.h \
	collector/import/input.c collector/import/input.h \
	collector/import/kernel_records.c collector/import/kernel_records.h \
	collector/import/perf_data.c collector/import/perf_data.h \
	collector/import/perf_script.c collector/import/perf_script.h \
	collector/import/record_clock.c collector/import/record_clock.h \
	collector/import/recording.c collector/import/recording.h \
	collector/import/script_frame_line.c collector/import/script_frame_line.h \
	collector/import/script_frames.c collector/import/script_frames.h \
	collector/import/script_layout.h \
	collector/import/script_line.c collector/import/script_line.h \
	collector/import/script_map.c collector/import/script_map.h \
	collector/import/script_parser.c collector/import/script_parser.h \
	collector/import/script_sink.c collector/import/script_sink.h \
	collector/import/script_survey.c collector/import/script_survey.h \
	collector/import/script_text.c collector/import/script_text.h \
	collector/import/script_word.h \
	collector/import/text_key.h
