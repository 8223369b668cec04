"""Each module here adds commands to a group. They import the library late, so that `--help` is quick."""
