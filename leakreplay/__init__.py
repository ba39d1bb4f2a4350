"""The commands' launcher and the Inspect task. The API is in `sandbox`, `generator` and `attribution`.

Inspect names a task after its top-level package, so `leakreplay/leaks` has to be defined here.
"""
