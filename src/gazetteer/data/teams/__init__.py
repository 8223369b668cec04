"""Teams: which datasets are theirs, and their dashboards."""
