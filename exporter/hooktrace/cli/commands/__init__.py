"""One module for each command, with its options. `dispatch.py` lists them."""
