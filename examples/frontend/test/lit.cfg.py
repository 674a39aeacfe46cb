# ruff: noqa: F821  (lit provides `config` and `lit_config`)
import os

import lit.formats

config.name = "Formula"
config.test_format = lit.formats.ShTest()
config.suffixes = [".formula"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = lit_config.params["output"]
