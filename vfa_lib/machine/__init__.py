"""How the library becomes fast machine code. Nothing here is needed to read the learners."""
