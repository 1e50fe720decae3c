# SPDX-License-Identifier: GPL-3.0-or-later
noinst_LIBRARIES += libbase.a
BASE_LIBS = libbase.a $(POPT_LIBS) $(XXHASH_LIBS)

libbase_a_SOURCES = \
	libbase/address.h \
	libbase/atomic_file.c libbase/atomic_file.h \
	libbase/broker.c libbase/broker.h \
	libbase/buffer.c libbase/buffer.h \
	libbase/clock.h \
	libbase/clock_event.h \
	libbase/comm.h \
	libbase/command.c libbase/command.h \
	libbase/cursor.h \
	libbase/descriptors.h \
	libbase/error.c libbase/error.h \
	libbase/file.c libbase/file.h \
	libbase/jitdump.h \
	libbase/json.c libbase/json.h \
	libbase/macros.h \
	libbase/message.c libbase/message.h \
	libbase/oprofile_names.c libbase/oprofile_names.h \
	libbase/suggestions.c libbase/suggestions.h \
	libbase/safe_path.c libbase/safe_path.h \
	libbase/open_in_root.c libbase/open_in_root.h \
	libbase/packet.c libbase/packet.h \
	libbase/privileges.c libbase/privileges.h \
	libbase/radix_sort.h \
	libbase/range_map.c libbase/range_map.h \
	libbase/start_index.c libbase/start_index.h \
	libbase/string_pool.c libbase/string_pool.h \
	libbase/table.c libbase/table.h \
	libbase/text.c libbase/text.h \
	libbase/thread.c libbase/thread.h \
	libbase/tree_walk.c libbase/tree_walk.h \
	libbase/users.c libbase/users.h \
	libbase/vector.c libbase/vector.h
