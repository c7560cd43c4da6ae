"""The parts of tools/compare-engines."""
