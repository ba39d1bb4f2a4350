"""Results in words, and their layout as an HTML page, figures, tables for a paper and SARIF."""
