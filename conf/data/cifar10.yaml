# Downloads once, unless data.path names a local copy.
name: cifar10
