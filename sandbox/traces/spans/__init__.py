"""Making one trajectory from the spans of models and tools, whichever tracer wrote them."""
