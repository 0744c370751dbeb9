# Start it on a login node, in tmux. Put in your own partition and account.
executor: slurm
suites: social-short
modes: [told, implied]
seeds: 0-2
models: [vchitect-2.0, wan-2.1-1.3b]
judges:
  - name: hf:Qwen/Qwen3.5-9B
    checks: beliefs
generate:
  workers: 32
  gpus: 1
  cpus: 8
  memory_gb: 96
  minutes: 240
  item_minutes: 60
  partition: preemptible
  sbatch: {account: my-lab}
score:
  workers: 4
  gpus: 1
  cpus: 4
  memory_gb: 48
  minutes: 120
  partition: preemptible
  sbatch: {account: my-lab}
