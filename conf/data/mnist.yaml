# Inside the package.
name: mnist
