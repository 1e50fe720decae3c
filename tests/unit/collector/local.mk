# SPDX-License-Identifier: GPL-3.0-or-later
libtests_a_SOURCES += tests/unit/collector/rig.c tests/unit/collector/rig.h
UNIT_TESTS += tests/unit/collector/pipeline.test tests/unit/collector/queue.test
UNIT_TESTS += tests/unit/collector/cpus.test tests/unit/collector/repair.test
UNIT_TESTS += tests/unit/collector/waiting.test
THREADED_TESTS += tests/unit/collector/queue.test
UNIT_TESTS += tests/unit/collector/counts.test
UNIT_TESTS += tests/unit/collector/stack_cache.test
UNIT_TESTS += tests/unit/collector/wall_clock.test tests/unit/collector/capture.test
UNIT_TESTS += tests/unit/collector/timeline.test
