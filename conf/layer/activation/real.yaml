# Re u: a linear, interferometric read-out.
name: real
