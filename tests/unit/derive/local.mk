# SPDX-License-Identifier: GPL-3.0-or-later
UNIT_TESTS += tests/unit/derive/against_cfi.test
UNIT_TESTS += tests/unit/derive/fp_distance.test
UNIT_TESTS += tests/unit/derive/x86_decode.test
