import re

from ambient_bridge.tools.catalogue import all_tools
from tests.tools.reference import PAGE, page


def test_the_tools_page_is_up_to_date():
    assert PAGE.read_text(encoding="utf-8") == page(), "Run scripts/tools-doc."


def test_the_tools_page_names_only_tools_that_exist():
    assert set(re.findall(r"\bha_[a-z_]+", page())) == set(all_tools())
