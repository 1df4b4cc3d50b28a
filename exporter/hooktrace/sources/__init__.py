"""Everything that is read from outside: hook payloads, transcripts, processes and prices."""
