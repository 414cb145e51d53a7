import gc

from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")

SLOW = ("browser_layout", "extension", "notebooks", "browser", "exercises", "scoring")


def pytest_collection_modifyitems(items):
    """Run the slow files first, so that the workers finish together."""
    items.sort(key=lambda item: item.path.stem.removeprefix("test_") not in SLOW)
    gc.freeze()  # or every full collection in a test walks all that was imported
