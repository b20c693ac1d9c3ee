"""Expand the grammar in the YAML files beside this one at random.

Each key there is a symbol with its alternatives. `<symbol>` stands for one of them, in a text or as a whole value.
The first alternative is the simplest, and is taken more often the deeper a symbol lies within itself. An alternative
with the key `make` is what that key holds, under its other keys:

- `let` fixes symbols to one value each, so that a trigger and a condition can name the same entity;
- `with` gives symbols further alternatives, such as `repeat.item` inside a loop.
"""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random

import yaml

_SYMBOL = re.compile(r"<(\w+)>")
_RULES = {}
for _file in sorted(Path(__file__).parent.glob("*.yaml")):
    _RULES |= yaml.safe_load(_file.read_text(encoding="utf-8"))


@dataclass(frozen=True)
class Grammar:
    random: Random
    fixed: dict = field(default_factory=dict)
    further: dict = field(default_factory=dict)
    enclosing: tuple = ()

    def let(self, **values):
        """Return this grammar with some symbols fixed."""
        return replace(self, fixed=self.fixed | values)

    def expand(self, form):
        """Return the form with every symbol in it replaced."""
        if isinstance(form, list):
            return [self.expand(item) for item in form]
        if isinstance(form, dict) and "make" in form:
            return self._under(form).expand(form["make"])
        if isinstance(form, dict):
            return {self.expand(key): self.expand(value) for key, value in form.items()}
        if not isinstance(form, str):
            return form
        if whole := _SYMBOL.fullmatch(form):
            return self._choose(whole[1])
        return _SYMBOL.sub(lambda found: str(self._choose(found[1])), form)

    def _under(self, form):
        further = dict(self.further)
        for symbol, alternatives in form.get("with", {}).items():
            further[symbol] = [*further.get(symbol, []), *alternatives]
        return replace(self, further=further).let(**self.expand(form.get("let", {})))

    def _choose(self, symbol):
        if symbol in self.fixed:
            return self.fixed[symbol]
        alternatives, depth = _RULES[symbol], self.enclosing.count(symbol)
        if symbol in self.further and depth < 3 and self.random.random() < 0.4:
            alternatives = self.further[symbol]
        elif self.random.random() < depth * 0.55:
            alternatives = alternatives[:1]
        return replace(self, enclosing=(*self.enclosing, symbol)).expand(self.random.choice(alternatives))
