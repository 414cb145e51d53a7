"""The `fishcps grade` command: from a directory of submissions to scores and feedback."""
