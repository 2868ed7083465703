"""The trusted core: terms, the rules that make theorems, and the solver that they ask."""
