"""What the readers and writers of message histories share."""
