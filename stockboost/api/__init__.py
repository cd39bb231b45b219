"""The public functions, one for each command. `import stockboost` gives them all."""
