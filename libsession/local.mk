# SPDX-License-Identifier: GPL-3.0-or-later
noinst_LIBRARIES += libsession.a
SESSION_LIBS = libsession.a $(ZSTD_LIBS)

libsession_a_SOURCES = \
	libsession/cause.c libsession/cause.h \
	libsession/chunk.c libsession/chunk.h \
	libsession/decoder.c libsession/decoder.h \
	libsession/directory.c libsession/directory.h \
	libsession/image_index.c libsession/image_index.h \
	libsession/profile.c libsession/profile.h \
	libsession/read_options.h \
	libsession/reader.c libsession/reader.h \
	libsession/repeats.h \
	libsession/run_state.h \
	libsession/schema.c libsession/schema.h \
	libsession/rotation.c libsession/rotation.h \
	libsession/writer.c libsession/writer.h
