"""The `turns` dial: draws several stories in one organisation, and joins them into one episode."""
