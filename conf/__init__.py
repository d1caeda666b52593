"""The YAML groups. This folder ships as `optexp.conf`."""
