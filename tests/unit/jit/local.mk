# SPDX-License-Identifier: GPL-3.0-or-later
UNIT_TESTS += tests/unit/jit/exec.test
UNIT_TESTS += tests/unit/jit/hotspot.test
UNIT_TESTS += tests/unit/jit/names.test
UNIT_TESTS += tests/unit/jit/perf_map.test
