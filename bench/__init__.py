# SPDX-License-Identifier: GPL-3.0-or-later
"""Measures hotbin against perf. docs/benchmarks.md gives the method."""
