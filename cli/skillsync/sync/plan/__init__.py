"""The changes that lead from what is installed to what is wanted. Planning never prompts or writes."""
