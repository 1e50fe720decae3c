# SPDX-License-Identifier: GPL-3.0-or-later
UNIT_TESTS += tests/unit/maps/cgroups.test tests/unit/maps/image_cache.test \
	tests/unit/maps/spaces.test
