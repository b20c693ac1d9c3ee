import asyncio

import pytest

from ambient_bridge.tasks import cancel_and_wait, in_background


async def tidy_up_until(released):
    try:
        await asyncio.Event().wait()
    finally:
        await released.wait()


async def test_the_jobs_have_ended_when_a_block_that_fails_is_left():
    released = asyncio.Event()
    with pytest.raises(KeyError):
        async with in_background(tidy_up_until(released), tidy_up_until(released)) as tasks:
            await asyncio.sleep(0)
            asyncio.get_running_loop().call_later(0.01, released.set)
            raise KeyError
    assert [task.cancelled() for task in tasks] == [True, True]


@pytest.mark.parametrize("insist", [False, True])
async def test_a_job_that_fails_stops_neither_the_block_nor_the_other_jobs(insist):
    async def fail():
        raise KeyError

    async with in_background(fail(), asyncio.Event().wait(), insist=insist) as (failing, other):
        await asyncio.wait([failing])
        assert not other.done()
    assert isinstance(failing.exception(), KeyError)


@pytest.mark.parametrize("insist", [False, True])
async def test_there_may_be_nothing_to_cancel(insist):
    await cancel_and_wait([], insist=insist)


@pytest.mark.parametrize("insist", [False, True])
async def test_a_cancelled_caller_interrupts_the_cleaning_up_only_if_it_insists(insist):
    released = asyncio.Event()
    task = asyncio.create_task(tidy_up_until(released))
    await asyncio.sleep(0)
    caller = asyncio.create_task(cancel_and_wait([task], insist=insist))
    await asyncio.wait([caller], timeout=0.01)
    caller.cancel()
    await asyncio.wait([caller])
    assert (caller.cancelled(), task.done()) == (True, insist)
    released.set()
    await asyncio.wait([task])
