"""Records as a dataset: file formats, splits by template, and a data card."""
