import pytest

from tests.planner.house import CAREFUL, House


@pytest.fixture
def house_with(hub, connect):
    async def house_with(policy=CAREFUL, **options):
        return House(hub, await connect(hub, policy=policy, **options))

    return house_with


@pytest.fixture
async def house(house_with):
    return await house_with()
