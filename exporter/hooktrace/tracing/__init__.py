"""The pure core: observations in, spans and metric increments out. No clock, file or socket."""
