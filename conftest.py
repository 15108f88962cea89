import pytest

import lessons


@pytest.fixture(autouse=True, scope="session")
def docstring_names(doctest_namespace):
    """The examples in docstrings take `import lessons` as read."""
    doctest_namespace["lessons"] = lessons
