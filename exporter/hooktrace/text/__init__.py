"""Titles, prompts, commands and results, read from transcripts when their owner looks. Nothing here is stored or sent.

    source = Sources(home, db).of(summary)
    titles.title(source)
    calls.find(source, call_id, at).input

Pass what is read only to a terminal, the web view, or output that was asked for with `--text`.
"""
