"""The yes-or-no questions that end needless asking, each with the `[[trust]]` rules that say yes."""
