import os

# mocked.test runs these in a process of their own.
collect_ignore = [] if "TILE_MOCK_BUILD" in os.environ else ["mocked"]
