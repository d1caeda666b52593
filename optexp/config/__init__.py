"""Everything that touches Hydra: overrides, YAML groups and launchers."""
