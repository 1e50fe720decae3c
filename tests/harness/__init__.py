# SPDX-License-Identifier: GPL-3.0-or-later
"""What the tests share: building programs, running hotbin, and reading its reports."""
