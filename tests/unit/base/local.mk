# SPDX-License-Identifier: GPL-3.0-or-later
UNIT_TESTS += tests/unit/base/containers.test
UNIT_TESTS += tests/unit/base/bytes.test
UNIT_TESTS += tests/unit/base/text.test
UNIT_TESTS += tests/unit/base/file.test
UNIT_TESTS += tests/unit/base/command.test
UNIT_TESTS += tests/unit/base/process_root.test
UNIT_TESTS += tests/unit/base/broker.test
