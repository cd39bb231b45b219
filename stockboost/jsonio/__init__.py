"""JSON for model files: laid out for people to read, and checked value by value when it is read back."""
