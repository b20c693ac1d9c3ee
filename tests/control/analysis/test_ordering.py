from ambient_bridge.control.analysis.ordering import most_useful_first


def test_items_that_end_much_only_together_come_before_one_that_ends_little_alone():
    endable = {frozenset("ab"): 10, frozenset("c"): 3, frozenset("ad"): 1}
    assert most_useful_first({"a": 11, "b": 10, "c": 3, "d": 1}, endable) == ["a", "b", "c", "d"]


def test_an_item_whose_requests_ask_anyway_comes_last_however_many_they_are():
    assert most_useful_first({"a": 50, "b": 1}, {frozenset("b"): 1}) == ["b", "a"]


def test_a_bundle_is_credited_with_the_requests_that_its_parts_end():
    endable = {frozenset("a"): 3, frozenset("b"): 3, frozenset("ab"): 4, frozenset("c"): 4}
    assert most_useful_first({"a": 7, "b": 7, "c": 4}, endable) == ["a", "b", "c"]
