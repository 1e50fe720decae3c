# SPDX-License-Identifier: GPL-3.0-or-later
UNIT_TESTS += tests/unit/compare/gaps.test \
	tests/unit/compare/significance.test tests/unit/compare/stable_name.test
