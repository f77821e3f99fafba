collect_ignore_glob = ["format_*"]  # users' files, with a project's own tests among them
