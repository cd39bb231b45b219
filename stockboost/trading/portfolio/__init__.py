"""Many instruments in one account: weights from a file or a ranking model, their accounts, and the verdict."""
