# SPDX-License-Identifier: GPL-3.0-or-later
UNIT_TESTS += tests/unit/unwind/aarch64.test
UNIT_TESTS += tests/unit/unwind/expression.test
UNIT_TESTS += tests/unit/unwind/libdw.test
UNIT_TESTS += tests/unit/unwind/samples.test
UNIT_TESTS += tests/unit/unwind/stepping.test
UNIT_TESTS += tests/unit/unwind/table.test
UNIT_TESTS += tests/unit/unwind/unwinder.test
