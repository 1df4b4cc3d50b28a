"""The one background process of a home, and the means to control it."""
