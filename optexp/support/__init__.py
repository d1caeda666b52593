"""What every part needs and none owns: errors, files, the machine, memory, the terminal, tables and figures."""
