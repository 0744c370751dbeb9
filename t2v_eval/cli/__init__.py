"""The `t2v-eval` command: options in, exit status out. The work is done in `api`."""
