# Copy this to my_conf/hydra/launcher/my_cluster.yaml, and fill in your cluster's names.
defaults:
  - submitit_slurm

partition: compute
account: my_lab
timeout_min: 240
max_num_timeout: 10  # so often may a job that runs out of time be requeued, to go on from its checkpoint
cpus_per_task: 4
mem_gb: 8
