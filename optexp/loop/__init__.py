"""A bench's own devices: measuring a network on them, calibrating a twin of them, and adapting to them."""
