"""Everything that depends on the operating system."""
