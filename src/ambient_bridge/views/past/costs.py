"""What energy cost, added up as the energy dashboard does. A cost that is not known is never counted as zero.

`electricity` is grid import less `export_compensation`, and `total` adds gas and water. A sum that lacks a cost is
`partial`, and is not compared. A price entity that failed for only part of the window goes unnoticed.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ambient_bridge.contract.answers import Answer
from ambient_bridge.home.periods import spoken
from ambient_bridge.hub.energy import EnergyRole, Tariff
from ambient_bridge.hub.statistics import Statistic
from ambient_bridge.views.past.readings import Readings, Stretch, percent_change, used

NO_PRICES = "No cost: the energy dashboard has no prices. The owner can set them in Home Assistant."
_LEFT_OUT = "The cost leaves out part of what the energy dashboard counts, which this client cannot read."
_CURRENCY_CODE = re.compile(r"[A-Z]{3}")


class Money(Answer):
    amount: float
    previous: float | None = None
    change_percent: float | None = None
    partial: bool | None = None


class Cost(Answer):
    currency: str | None = None
    total: Money | None = None
    electricity: Money | None = None
    """What was taken from the grid, less `export_compensation`."""
    export_compensation: Money | None = None
    gas: Money | None = None
    water: Money | None = None


@dataclass(frozen=True, slots=True)
class _Amount:
    """One tariff's money in one period. The value is None where it is not known."""

    value: float | None = None
    is_whole: bool = False


@dataclass(frozen=True, slots=True)
class _Charge:
    tariff: Tariff
    now: _Amount = _Amount()
    before: _Amount = _Amount()


@dataclass(frozen=True, slots=True)
class Bill:
    cost: Cost | None = None
    by_meter: Mapping[tuple[str, EnergyRole], Money | None] = field(default_factory=dict)
    notes: Sequence[str] = ()


def bill(
    tariffs: Sequence[Tariff], visible: Mapping[str, Statistic], found: Readings, own_currency: str | None
) -> Bill:
    """Return the cost of a window. `found` has the readings of every visible meter and cost that the tariffs name."""
    priced = [tariff for tariff in tariffs if tariff.meter in visible and tariff.cost in visible]
    if not priced:
        has_prices = any(tariff.cost for tariff in tariffs if tariff.meter in visible)
        return Bill(notes=["No cost: it is not recorded for this client to read." if has_prices else NO_PRICES])
    currencies = {tariff: _currency(visible[tariff.cost or ""], own_currency) for tariff in priced}
    currency = own_currency if own_currency in currencies.values() else currencies[priced[0]]
    charges, notes = [], []
    for tariff in tariffs:
        if tariff in priced and currencies[tariff] == currency:
            before = _amount(tariff, found.previous) if found.previous else _Amount()
            charges.append(_Charge(tariff, _amount(tariff, found.current), before))
            notes += _shortfall(tariff, found.current)
        elif tariff.role is EnergyRole.TO_GRID and not tariff.cost:
            notes += [f"No compensation is set for export by {tariff.meter}."] if tariff.meter in visible else []
        else:
            charges.append(_Charge(tariff))
            notes.append(_why_unknown(tariff, visible, currencies.get(tariff)))

    def of(*roles: EnergyRole) -> list[_Charge]:
        return [charge for charge in charges if charge.tariff.role in roles]

    cost = Cost(
        currency=currency,
        total=_money(charges),
        electricity=_money(of(EnergyRole.FROM_GRID, EnergyRole.TO_GRID)),
        export_compensation=_money(of(EnergyRole.TO_GRID)),
        gas=_money(of(EnergyRole.GAS)),
        water=_money(of(EnergyRole.WATER)),
    )
    by_meter = {(charge.tariff.meter, charge.tariff.role): _money([charge]) for charge in charges}
    is_known = any(charge.now.value is not None for charge in charges)
    return Bill(cost if is_known else None, by_meter, list(dict.fromkeys(notes)))


def _currency(cost: Statistic, own_currency: str | None) -> str | None:
    """A sign such as `$` stands for the home's currency."""
    return cost.unit if _CURRENCY_CODE.fullmatch(cost.unit or "") else own_currency


def _amount(tariff: Tariff, stretch: Stretch) -> _Amount:
    cost = tariff.cost or ""
    if _went_unpriced(tariff, stretch):
        return _Amount()
    return _Amount(used(stretch.readings[cost]), stretch.is_whole(cost))


def _went_unpriced(tariff: Tariff, stretch: Stretch) -> bool:
    """The hub's own cost sensor stands still while its price entity has no value."""
    is_zero = used(stretch.readings[tariff.cost or ""]) == 0
    return tariff.has_price_entity and is_zero and (used(stretch.readings[tariff.meter]) or 0) > 0.1


def _money(charges: Sequence[_Charge]) -> Money | None:
    now = _sum([(charge.tariff.role, charge.now) for charge in charges])
    before = _sum([(charge.tariff.role, charge.before) for charge in charges])
    if now.value is None:
        return None
    is_whole = now.is_whole and (before.is_whole or before.value is None)
    change = percent_change(now.value, before.value) if is_whole and before.value is not None else None
    previous = None if before.value is None else round(before.value, 2) + 0.0
    return Money(
        amount=round(now.value, 2) + 0.0, previous=previous, change_percent=change, partial=not is_whole or None
    )


def _sum(amounts: Sequence[tuple[EnergyRole, _Amount]]) -> _Amount:
    """Compensation is taken off what was paid. By itself it is given as what was earned, and is never a cost."""
    paid = [amount.value for role, amount in amounts if role is not EnergyRole.TO_GRID]
    earned = [amount.value for role, amount in amounts if role is EnergyRole.TO_GRID]
    if all(value is None for value in paid or earned):
        return _Amount()
    compensation = sum(filter(None, earned))
    value = sum(filter(None, paid)) - compensation if paid else compensation
    return _Amount(value, all(amount.is_whole for _, amount in amounts))


def _noun(tariff: Tariff) -> str:
    return "compensation" if tariff.role is EnergyRole.TO_GRID else "cost"


def _shortfall(tariff: Tariff, stretch: Stretch) -> list[str]:
    cost, subject = tariff.cost or "", f"The {_noun(tariff)} of {tariff.meter}"
    if _went_unpriced(tariff, stretch):
        return [f"{subject} is not known: the meter ran, but its price entity gave no price, or a price of zero."]
    if not (covered := stretch.covered(cost)):
        return [f"{subject} is not known: none is recorded for this window."]
    if stretch.is_whole(cost):
        return []
    return [f"{subject} is recorded for {spoken(covered.seconds)}, and the window is {spoken(stretch.period.seconds)}."]


def _why_unknown(tariff: Tariff, visible: Mapping[str, Statistic], other_currency: str | None) -> str:
    if tariff.meter not in visible or (tariff.cost and not other_currency):
        return _LEFT_OUT
    if other_currency:
        return f"The {_noun(tariff)} of {tariff.meter} is left out: it is in {other_currency}."
    return f"The cost of {tariff.meter} is not known: the energy dashboard has no price for it."
