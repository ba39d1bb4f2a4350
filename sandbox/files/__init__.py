"""Text, JSON streams, outputs, atomic writes and shards. Nothing here knows about leaks."""
