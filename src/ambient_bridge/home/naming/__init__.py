"""What a name means: the words of a language, the rules that a name must meet, and what to say when it meets none."""
