"""One module per command, named after it, with a click `command` in it."""
