# Each filter's zero frequency is dimmed by a share γ in [0, 1].
name: dc
